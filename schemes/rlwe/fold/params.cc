#include "schemes/rlwe/fold/params.h"

#include <cmath>

#include "base/error.h"
#include "blindfetch/v1/fold.pb.h"
#include "kernels/ring.h"
#include "schemes/api/elements.h"

namespace blindfetch::fold {
namespace {

// Noise is bounded at each complex root of X^N + 1, where products are pointwise. There a random
// polynomial has this many times its mean power once in e^50, and a look-up depends on fewer than
// 2^30 such values.
constexpr double kPeak = 50;

struct Noise {
  explicit Noise(double degree)
      : fraction(std::sqrt(kPeak * degree / 12)),
        error(kErrorDeviation * std::sqrt(kPeak * degree)),
        rounding(kPlainModulus * fraction * (1 + std::sqrt(kPeak * degree * 2 / 3))) {}

  // No digit is larger than the special prime.
  double switching(size_t primes) const {
    return (kPlainModulus * fraction * error * std::sqrt(primes)) + rounding;
  }
  double dropped(double noise, uint32_t prime) const { return (noise / prime) + rounding; }

  double fraction;  // of coefficients that are uniform within a half
  double error;
  double rounding;
};

}  // namespace

Params::Params(const v1::Manifest& manifest, const Shape& shape)
    : element_stride_(shape.aggregation * manifest.slot_size()),
      element_bytes_(element_size(manifest, shape.aggregation)),
      rows_(divide_up(element_count(manifest, shape.aggregation), shape.period)),
      tree_(static_cast<uint32_t>(std::bit_width(rows_ - 1)), shape.depth),
      shape_(shape) {
  shape_.depth = tree_.depth();
}

Params Params::parse(const v1::Manifest& manifest, std::string_view parameters) {
  const auto require = [&](bool holds, std::string_view fault) {
    if (!holds) refuse_offer(kName, fault);
  };
  const auto message = parse_offer<v1::FoldParameters>(kName, parameters);
  const rlwe::ModulusChain chain{message.degree(),
                                 {message.primes().begin(), message.primes().end()},
                                 message.special_prime()};
  require_secure_ring(kName, chain.degree, chain.key_primes());
  require(std::ranges::count(kDegrees, chain.degree) == 1 && chain.special_prime == kSpecialPrime &&
              std::ranges::mismatch(chain.primes, kPrimes).in1 == chain.primes.end(),
          "their ring is not one that this revision uses");
  const Shape shape{chain.degree, chain.primes.size(), message.aggregation(), message.period(),
                    message.depth()};
  require(shape.aggregation >= 1 && shape.aggregation <= manifest.slot_count(),
          "the aggregation is out of range");
  require(std::has_single_bit(shape.period) && shape.period <= shape.degree / 2,
          "the period is out of range");
  Params params(manifest, shape);
  require(shape.depth <= kMostDepth && params.shape() == shape, "the depth is out of range");
  require(params.string_fits(), "the folded string is longer than its period");
  require(params.has_primes_to_drop() && params.noise_load() <= 1, "a reply may not decode");
  require(params.size_fault().empty(), params.size_fault());
  return params;
}

std::string Params::serialize() const {
  v1::FoldParameters message;
  message.set_degree(shape_.degree);
  for (const uint32_t prime : chain().primes) message.add_primes(prime);
  message.set_special_prime(kSpecialPrime);
  message.set_aggregation(shape_.aggregation);
  message.set_period(shape_.period);
  message.set_depth(static_cast<uint32_t>(shape_.depth));
  return message.SerializeAsString();
}

std::string Params::size_fault() const {
  const uint64_t selections =
      tree_.length(top_level()) * 2 * top_chain().poly_words() * sizeof(uint32_t);
  return eval_keys::size_fault(sizes(), selections);
}

rlwe::ModulusChain Params::chain() const {
  return rlwe::ModulusChain{shape_.degree, {kPrimes.begin(), kPrimes.end()}, kSpecialPrime}
      .shortened(shape_.primes);
}

// One prime goes after the rotations, and one after each level of products.
rlwe::ModulusChain Params::chain_at(size_t level) const {
  return chain().shortened(shape_.primes - 1 - (shape_.depth - level));
}

double Params::noise() const {
  const Noise of(shape_.degree);
  // A message that repeats has at most 2 * period coefficients.
  const double fresh = kPlainModulus * (of.error + (2.0 * shape_.period));
  const double rotated = fresh + (std::sqrt(string_length() - 1) * of.switching(shape_.primes));
  const double root = tree_.climb(
      of.dropped(rotated, chain().primes.back()),
      [&](size_t level, double left, double right) {
        return (left * right) + (level > 1 ? of.switching(chain_at(level).primes.size()) : 0);
      },
      [&](size_t level, double noise) { return of.dropped(noise, chain_at(level).primes.back()); });
  // By Cauchy and Schwarz, whatever a plaintext holds.
  const double each_row = root * kPlainModulus * std::sqrt(shape_.degree);
  return (each_row * static_cast<double>(groups() * group_rows())) + of.switching(shape_.primes);
}

// It may take a quarter of the room, and `precision` leaves that much.
double Params::noise_load() const {
  double load = 8 * noise();
  for (const uint32_t prime : top_chain().primes) load /= prime;
  return load;
}

// The room is 2^-17 of the modulus. Rounding the body takes an eighth of it. Rounding the mask
// takes at most 0.53, at 10.3 deviations, which any of a reply's 2^34 coefficients pass once in
// 2^42.
rlwe::Precision Params::precision() const {
  return {static_cast<uint32_t>(std::countr_zero(shape_.degree)) + 13, 19};
}

// Dropping a prime divides the message by it. A phase of v / kPlainModulus mod Q, with v small, is
// close to Q * k / kPlainModulus, where k = -v / Q.
uint32_t Params::reply_scale() const {
  const auto divided = [](uint64_t scale, uint32_t prime) {
    return scale * inverse_mod(prime, kPlainModulus) % kPlainModulus;
  };
  uint64_t scale = tree_.climb(
      divided(1, chain().primes.back()),
      [](size_t /*level*/, uint64_t left, uint64_t right) { return left * right % kPlainModulus; },
      [&](size_t level, uint64_t below) { return divided(below, chain_at(level).primes.back()); });
  for (const uint32_t prime : top_chain().primes) scale = divided(scale, prime);
  return kPlainModulus - static_cast<uint32_t>(scale);
}

uint64_t Params::group_rows() const {
  return std::min<uint64_t>(rows_, tree_.level(top_level()).back().length());
}

size_t Params::square_key_bytes() const {
  return shape_.depth > 0 ? chain_at(shape_.depth).key_bytes() : 0;
}

eval_keys::Sizes Params::sizes() const {
  return {rotation_key_bytes() + square_key_bytes(), chain().seeded_bytes(),
          width() * ciphertext_bytes()};
}

}  // namespace blindfetch::fold
