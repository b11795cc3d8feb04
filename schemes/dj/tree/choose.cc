// The search for a database's cheapest tree.
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/error.h"
#include "crypto/damgard_jurik/public_key.h"
#include "schemes/api/elements.h"
#include "schemes/dj/tree/params.h"

namespace blindfetch::tree {
namespace {

double lookup_cost(const Params& params, const CostModel* cost_model) {
  if (cost_model != nullptr) return cost_model->score(params.estimate(cost_model->lookups));
  return params.link_seconds() + params.client_seconds() +
         (params.products() * params.product_seconds());
}

uint32_t at_least_two(uint64_t children) {
  return static_cast<uint32_t>(std::clamp<uint64_t>(children, 2, UINT32_MAX));
}

// Returns the children at each of `count` levels. The lowest has `skew` times as many as an even
// split would give it, since the work of the others shrinks by that much.
std::vector<uint32_t> even_levels(uint64_t leaves, size_t count, double skew) {
  std::vector<uint32_t> children;
  for (; count > 0; --count) {
    const double share =
        std::ceil(std::exchange(skew, 1) *
                  std::pow(static_cast<double>(leaves), 1 / static_cast<double>(count)));
    children.push_back(at_least_two(std::min(leaves, static_cast<uint64_t>(share))));
    leaves = divide_up(leaves, children.back());
  }
  return children;
}

// Collapsing subtrees is a lowest level with that many children. The root has only those it needs.
std::vector<uint32_t> nested_levels(uint64_t leaves, uint32_t each, uint32_t subtrees) {
  std::vector<uint32_t> children;
  do {
    children.push_back(at_least_two(
        std::min<uint64_t>(leaves, children.empty() && subtrees > 1 ? subtrees : each)));
    leaves = divide_up(leaves, children.back());
  } while (leaves > 1);
  return children;
}

// Returns the option's value alone if it was given, or else `choices`.
std::vector<uint32_t> given_or(std::optional<uint64_t> option, std::vector<uint32_t> choices) {
  return option ? std::vector{static_cast<uint32_t>(*option)} : std::move(choices);
}

std::vector<std::vector<uint32_t>> trees_over(const Variant& variant, uint64_t leaves,
                                              const SchemeOptions& options) {
  std::vector<std::vector<uint32_t>> trees;
  if (variant.nests) {
    for (const uint32_t each : given_or(options.number(kChildrenOption), {2, 4, 8})) {
      for (const uint32_t subtrees :
           given_or(options.number(kSubtreesOption), {1, 16, 32, 64, 128, 256, 1024})) {
        trees.push_back(nested_levels(leaves, each, subtrees));
      }
    }
  } else {
    for (const uint32_t count : given_or(options.number(kDimensionsOption), {1, 2, 3, 4})) {
      for (const double skew : {1, 2, 4, 8}) trees.push_back(even_levels(leaves, count, skew));
    }
  }
  return trees;
}

}  // namespace

// Leaves are sized to fill whole plaintexts: from the fewest that hold a look-up, upward.
Params Params::choose(const Variant& variant, const v1::Manifest& manifest,
                      const SchemeOptions& options) {
  if (options.security > 128) {
    fail(ErrorKind::kInput, variant.name,
         " has 128-bit security only; lower --security, or use xpir");
  }
  const auto bits = static_cast<uint32_t>(
      options.number(kModulusBitsOption).value_or(damgard_jurik::kModulusBits));
  const uint64_t plaintext = (bits / 8) - 1;
  const uint64_t lookup = lookup_bytes(manifest);
  const CostModel* cost_model = options.cost_model.get();
  // A product takes in under four bytes of the database, and a reply is twice its leaf.
  const auto least_cost = [&](uint64_t leaf_bytes) {
    if (cost_model == nullptr) return static_cast<double>(2 * leaf_bytes) / kLinkBytesPerSecond;
    return cost_model->score(Estimate{.answer = {Unit::kBigProduct, database_bytes(manifest) / 4},
                                      .bytes_down = 2 * leaf_bytes});
  };
  std::optional<Params> best;
  double least = HUGE_VAL;
  for (uint64_t extra = 0, last = 0;; extra += 1 + (extra / 2)) {
    const uint64_t room = round_up(lookup, plaintext) + (extra * plaintext);
    const uint64_t aggregation = std::min(
        options.number(kAggregationOption).value_or(1 + ((room - lookup) / manifest.slot_size())),
        manifest.slot_count());
    if (aggregation == std::exchange(last, aggregation)) continue;
    for (auto& children : trees_over(variant, element_count(manifest, aggregation), options)) {
      if (children.size() > variant.most_levels) continue;
      const Params params(variant, manifest, {bits, aggregation, std::move(children)});
      if (!params.is_within_limits()) continue;
      if (const double cost = lookup_cost(params, cost_model); cost < least) {
        best = params;
        least = cost;
      }
    }
    // Past this, the reply alone costs more.
    if (options.has(kAggregationOption) || aggregation == manifest.slot_count() ||
        least_cost(room) >= least) {
      break;
    }
  }
  if (best) return *best;
  const bool was_shaped =
      options.has(kAggregationOption) ||
      (variant.nests ? options.has(kChildrenOption) || options.has(kSubtreesOption)
                     : options.has(kDimensionsOption));
  const char* flags = variant.nests ? "--children, --subtrees" : "--dimensions";
  fail(ErrorKind::kInput, variant.name, " cannot serve this database within a client's limits; ",
       was_shaped ? concat("change or leave out ", flags, " or --aggregation") : "use xpir");
}

}  // namespace blindfetch::tree
