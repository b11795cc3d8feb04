#include "schemes/dj/tree/params.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "blindfetch/v1/tree.pb.h"
#include "crypto/damgard_jurik/public_key.h"
#include "schemes/api/elements.h"

namespace blindfetch::tree {
namespace {

// For one query. Each level has half as much as the one below.
constexpr uint64_t kTableBytes = 64 * kMiB;

constexpr double kFullProductSeconds = 1e-5;
constexpr double kProductsToEncrypt = 1200;  // or to decrypt

// How much longer than at the lowest level a product takes.
double product_weight(size_t nesting) {
  return std::pow(static_cast<double>(nesting + 1) / 2, 1.8);
}

}  // namespace

Params::Params(const Variant& variant, const v1::Manifest& manifest, Shape shape)
    : variant_(&variant),
      shape_(std::move(shape)),
      leaves_(element_count(manifest, shape_.aggregation)),
      leaf_stride_(shape_.aggregation * manifest.slot_size()),
      leaf_bytes_(element_size(manifest, shape_.aggregation)),
      lookup_bytes_(lookup_bytes(manifest)) {}

Params Params::parse(const Variant& variant, const v1::Manifest& manifest,
                     std::string_view parameters) {
  const auto require = [&](bool holds, std::string_view fault) {
    if (!holds) refuse_offer(variant.name, fault);
  };
  const auto message = parse_offer<v1::TreeParameters>(variant.name, parameters);
  const Shape shape{message.modulus_bits(),
                    message.aggregation(),
                    {message.children().begin(), message.children().end()}};
  require(shape.modulus_bits >= 256 && shape.modulus_bits <= damgard_jurik::kModulusBits &&
              shape.modulus_bits % 128 == 0,
          "the modulus is not of a length that this revision uses");
  require(shape.aggregation >= 1 && shape.aggregation <= manifest.slot_count(),
          "the aggregation is out of range");
  require(!shape.children.empty() && shape.children.size() <= variant.most_levels &&
              std::ranges::min(shape.children) >= 2,
          "the levels are out of range");
  Params params(variant, manifest, shape);
  require(params.nodes(params.levels() - 1) == 1, "the tree does not cover the database");
  require(params.is_within_limits(), "a query, a reply or their work is past the client's limits");
  return params;
}

std::string Params::serialize() const {
  v1::TreeParameters message;
  message.set_modulus_bits(shape_.modulus_bits);
  message.set_aggregation(shape_.aggregation);
  message.mutable_children()->Add(shape_.children.begin(), shape_.children.end());
  return message.SerializeAsString();
}

uint64_t Params::nodes(size_t level) const {
  uint64_t left = leaves_;
  for (size_t i = 0; i <= level; ++i) left = divide_up(left, shape_.children[i]);
  return left;
}

uint64_t Params::query_bytes() const {
  uint64_t total = 0;
  for (size_t level = 0; level < levels(); ++level)
    total += (shape_.children[level] - 1) * ciphertext_bytes(level);
  return total;
}

damgard_jurik::CombPlan Params::comb_plan(size_t level) const {
  const uint64_t bytes = std::max(kTableBytes >> (level + 1), 2 * kMiB);
  return damgard_jurik::CombPlan::choose(
      shape_.children[level] - 1, nesting(level) * shape_.modulus_bits,
      nodes(level) * ciphertexts(level) * width(), bytes / ciphertext_bytes(level));
}

double Params::products() const {
  double total = 0;
  for (size_t level = 0; level < levels(); ++level) {
    total += product_weight(nesting(level)) *
             comb_plan(level).products(nodes(level) * ciphertexts(level) * width());
  }
  return total;
}

double Params::product_seconds() const {
  return kFullProductSeconds *
         std::pow(static_cast<double>(shape_.modulus_bits) / damgard_jurik::kModulusBits, 1.8);
}

double Params::encrypting() const {
  double total = 0;
  for (size_t level = 0; level < levels(); ++level)
    total += product_weight(nesting(level)) * (shape_.children[level] - 1);
  return total * kProductsToEncrypt;
}

double Params::decrypting() const {
  double total = 0;
  for (size_t level = 0; level < levels(); ++level)
    total += product_weight(nesting(level)) * static_cast<double>(width() * ciphertexts(level));
  return total * kProductsToEncrypt;
}

double Params::client_seconds() const { return (encrypting() + decrypting()) * product_seconds(); }

Estimate Params::estimate(size_t lookups) const {
  // On average; finding two primes varies a good deal.
  constexpr double kProductsForKey = 15000;
  const Work product(Unit::kBigProduct, product_seconds() / kFullProductSeconds);
  uint64_t tables = 0;
  for (size_t level = 0; level < levels(); ++level)
    tables += comb_plan(level).entries() * ciphertext_bytes(level);
  return {.ask = product * (kProductsForKey + (encrypting() * static_cast<double>(lookups))),
          .answer = product * products() * lookups,
          .decode = product * decrypting() * lookups,
          .bytes_up = modulus_bytes() + (lookups * query_bytes()),
          .bytes_down = lookups * reply_bytes(),
          .working_bytes = tables + query_bytes()};
}

// A client will work for two minutes, and for as long again as a look-up's own bytes take on the
// link.
bool Params::is_within_limits() const {
  return query_bytes() <= kMostQueryBytes && reply_bytes() <= kMaxDownloadBytes &&
         client_seconds() <= 120 + (static_cast<double>(lookup_bytes_) / kLinkBytesPerSecond);
}

}  // namespace blindfetch::tree
