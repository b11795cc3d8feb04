#include "schemes/rlwe/hypercube/params.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/error.h"
#include "blindfetch/v1/hypercube.pb.h"
#include "schemes/api/elements.h"

namespace blindfetch::hypercube {
namespace {

bool within(uint64_t value, uint64_t least, uint64_t most) {
  return value >= least && value <= most;
}

double fraction(uint32_t bits) { return std::ldexp(1, -static_cast<int>(bits)); }

// What switching from two primes errs by, before it rounds.
constexpr double kSwitchError = 0x1p-34;

}  // namespace

Params::Params(const Variant& variant, const v1::Manifest& manifest, Shape shape)
    : shape_(std::move(shape)),
      elements_(element_count(manifest, shape_.aggregation)),
      element_stride_(shape_.aggregation * manifest.slot_size()),
      element_bytes_(element_size(manifest, shape_.aggregation)),
      selections_(std::accumulate(shape_.dimensions.begin(), shape_.dimensions.end(), size_t{0})),
      packing_(variant.pack(shape_.rlwe_params, selections_, shape_.dimensions.size())) {}

Params Params::parse(const Variant& variant, const v1::Manifest& manifest,
                     std::string_view parameters) {
  const auto require = [&](bool holds, std::string_view fault) {
    if (!holds) refuse_offer(variant.name, fault);
  };
  const auto message = parse_offer<v1::HypercubeParameters>(variant.name, parameters);
  std::vector<uint32_t> primes(message.primes().begin(), message.primes().end());
  primes.push_back(message.special_prime());
  require_secure_ring(variant.name, message.degree(), primes);
  const auto rlwe_params =
      std::ranges::find_if(variant.rlwe_params, [&](const rlwe::RlweParams& known) {
        return known.degree == message.degree() && known.special_prime == message.special_prime() &&
               std::ranges::equal(known.primes, message.primes());
      });
  require(rlwe_params != variant.rlwe_params.end(),
          "their ring is not one that this revision uses");

  const Shape shape{*rlwe_params,
                    message.aggregation(),
                    {message.dimensions().begin(), message.dimensions().end()},
                    message.plaintext_bits(),
                    {message.mask_bits(), message.body_bits()}};
  require(within(shape.aggregation, 1, manifest.slot_count()), "the aggregation is out of range");
  require(within(shape.dimensions.size(), 1, variant.most_dimensions) &&
              std::ranges::min(shape.dimensions) > 0,
          "the dimensions are out of range");
  require(within(shape.plaintext_bits, kLeastPlaintextBits, kMostPlaintextBits) &&
              within(shape.precision.mask_bits, 1, rlwe::Precision::kMostBits) &&
              within(shape.precision.body_bits, 1, rlwe::Precision::kMostBits),
          "the bits of a coefficient are out of range");
  Params params(variant, manifest, shape);
  require(params.groups(shape.dimensions.size() - 1) == 1,
          "the dimensions do not cover the database");
  require(params.size_fault().empty(), params.size_fault());
  require(params.noise_load() <= 1, "a reply may not decode");
  return params;
}

std::string Params::serialize() const {
  v1::HypercubeParameters message;
  message.set_degree(rlwe_params().degree);
  message.mutable_primes()->Add(rlwe_params().primes.begin(), rlwe_params().primes.end());
  message.set_special_prime(rlwe_params().special_prime);
  message.set_aggregation(shape_.aggregation);
  message.mutable_dimensions()->Add(shape_.dimensions.begin(), shape_.dimensions.end());
  message.set_plaintext_bits(shape_.plaintext_bits);
  message.set_mask_bits(shape_.precision.mask_bits);
  message.set_body_bits(shape_.precision.body_bits);
  return message.SerializeAsString();
}

std::string Params::size_fault() const {
  return eval_keys::size_fault(sizes(),
                               selections_ * 2 * rlwe_params().poly_words() * sizeof(uint32_t));
}

// Each coefficient of a sum has a term for every coefficient of every row.
double Params::scan_noise() const {
  const double terms =
      static_cast<double>(std::ranges::max(shape_.dimensions)) * rlwe_params().degree;
  return packing_.noise * std::sqrt(terms) / fraction(shape_.plaintext_bits - 1) /
         static_cast<double>(rlwe_params().modulus());
}

// The mask's rounding, times a secret with no zeros.
double Params::mask_noise() const {
  return std::sqrt(rlwe_params().degree) *
         std::hypot(fraction(shape_.precision.mask_bits) / std::sqrt(12), kSwitchError);
}

double Params::noise_load() const {
  // A Gaussian passes z deviations less often than 2 * exp(-z^2 / 2). Half of 2^-40 is shared among
  // the coefficients that a client decrypts, and the other half is the packing's to spend.
  const double coefficients = static_cast<double>(reply_bytes(width())) * 8 /
                              (shape_.precision.mask_bits + shape_.precision.body_bits) *
                              static_cast<double>(shape_.dimensions.size());
  const double deviations = std::sqrt(2 * std::numbers::ln2 * (42 + std::log2(coefficients)));
  // The body's rounding, and that of the message's scale.
  const double certain =
      fraction(shape_.precision.body_bits + 1) + kSwitchError +
      (1 / fraction(shape_.plaintext_bits) / static_cast<double>(rlwe_params().modulus()));
  return ((deviations * std::hypot(scan_noise(), mask_noise())) + certain) /
         fraction(shape_.plaintext_bits + 1);
}

uint64_t Params::groups(size_t dimension) const {
  uint64_t left = elements_;
  for (size_t i = 0; i <= dimension; ++i) left = divide_up(left, shape_.dimensions[i]);
  return left;
}

size_t Params::ciphertexts(size_t dimension) const {
  size_t count = 1;
  for (size_t i = 0; i < dimension; ++i) count *= spread();
  return count;
}

}  // namespace blindfetch::hypercube
