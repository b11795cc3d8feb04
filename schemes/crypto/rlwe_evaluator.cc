#include "schemes/crypto/rlwe_evaluator.h"

#include "schemes/crypto/monomials.h"

namespace blindfetch::rlwe {
namespace {

// Polynomials are spaced by this much more than their size, to spread over the cache's sets.
constexpr size_t kPadding = 16;

Polys reserve_grid(Device& device, Buffer<uint32_t>& buffer, const RingView& ring, size_t rows,
                   size_t columns) {
  const size_t stride = ring.poly_words() + kPadding;
  return Polys::grid(buffer.reserve(device, rows * columns * stride), rows, columns,
                     columns * stride, stride);
}

// The same grid from the residues of a later prime.
Polys from_prime(Polys polys, size_t prime, size_t degree) {
  polys.data += prime * degree;
  return polys;
}

void load_seeded(Device& device, const RingView& ring, std::span<const uint32_t> primes,
                 const Polys& to, ByteView seeded, Buffer<uint8_t>& staged) {
  const size_t each = seeded.size() / to.columns;
  uint8_t* bytes = staged.reserve(device, seeded.size());
  device.upload(bytes, seeded);
  device.uniform(ring, half_of(to, 0),
                 Polys::list(reinterpret_cast<uint32_t*>(bytes), to.columns, each / 4));
  bytes += kSeedBytes;
  for (size_t p = 0; p < primes.size(); ++p) {
    const BitFields fields = residue_fields(to.columns, ring.degree(), primes[p]);
    device.unpack(fields,
                  {to.at(1, 0) + (p * ring.degree()), static_cast<size_t>(to.column_stride)},
                  {bytes, each});
    bytes += fields.row_bytes();
  }
}

std::vector<uint32_t> repeated(const std::vector<uint32_t>& values, size_t times) {
  std::vector<uint32_t> all;
  for (const uint32_t value : values) all.insert(all.end(), times, value);
  return all;
}

}  // namespace

Evaluator::Evaluator(Device& device, const Suite& suite)
    : device_(device), suite_(suite), ring_(device, Ring(suite.degree, suite.primes)) {}

size_t Evaluator::client_words(size_t columns) const {
  return 2 * columns * (ring().poly_words() + kPadding);
}

Polys Evaluator::grid(uint32_t* data, size_t clients, size_t columns) const {
  return Polys::grid(data, 2 * clients, columns, client_words(columns) / 2, client_words(1) / 2);
}

Polys Evaluator::reserve(Buffer<uint32_t>& buffer, size_t clients, size_t columns) const {
  return reserve_grid(device_, buffer, ring(), 2 * clients, columns);
}

void Evaluator::load(const Polys& to, ByteView seeded) {
  load_seeded(device_, ring(), suite_.primes, to, seeded, staged_);
}

void Evaluator::compact(const Polys& from, Precision precision, Rows<uint8_t> to) {
  const auto stride = static_cast<size_t>(from.column_stride);
  const BitFields masks = BitFields::top(from.columns, suite_.degree, precision.mask_bits);
  const BitFields bodies = BitFields::top(from.columns, suite_.degree, precision.body_bits);
  device_.inverse_ntt(ring(), from);
  device_.switch_modulus(ring(), half_of(from, 0), half_of(from, 0), masks.bits);
  device_.switch_modulus(ring(), half_of(from, 1), half_of(from, 1), bodies.bits);
  device_.pack(masks, to, {from.at(0, 0), stride});
  device_.pack(bodies, {to.data + masks.row_bytes(), to.stride}, {from.at(1, 0), stride});
}

Substituter::Substituter(Device& device, const Suite& suite, const RingView& ring,
                         const std::vector<uint32_t>& exponents, size_t most_columns)
    : device_(device),
      suite_(suite),
      ring_(ring),
      key_ring_(device, Ring(suite.degree, suite.key_primes())),
      special_ring_(device, Ring(suite.degree, std::array{suite.special_prime})),
      count_(exponents.size()),
      most_columns_(most_columns),
      exponents_(device, repeated(exponents, most_columns)),
      divisors_(monomial_factors(device, Ring(suite.degree, suite.primes), ring,
                                 {{1, suite.special_prime}, {-1, suite.special_prime}})) {}

size_t Substituter::scratch_bytes(const Suite& suite) {
  return 4 * (suite.poly_words() + suite.degree + kPadding) * sizeof(uint32_t);
}

// For each client, exponent and digit: the mask and the body, as factors.
void Substituter::load_keys(std::span<const ByteView> clients) {
  uint32_t* next = keys_.reserve(device_, clients.size() * key_words());
  for (const ByteView keys : clients) {
    const Polys parts =
        Polys::grid(next, 2, count_ * suite_.primes.size(), factor_words(), 2 * factor_words());
    load_seeded(device_, key_ring_.view(), suite_.key_primes(), parts, keys, staged_);
    device_.make_factors(key_ring_.view(), parts);
    next += key_words();
  }
}

void Substituter::apply(size_t which, const Polys& to, const Polys& from) {
  const RingView& wide = key_ring_.view();
  const size_t primes = suite_.primes.size();
  const Polys sums = reserve_grid(device_, sums_, wide, to.rows, to.columns);
  const Polys lifted = reserve_grid(device_, digits_, wide, to.rows, to.columns);
  const Polys digits = half_of(lifted, 0);
  const Polys masks = half_of(to, 0);

  // The moved mask's residues are its digits. Times the keys, they sum to an encryption of
  // special * mask * s(X^k).
  device_.automorphism(ring_, to, from, exponents_.data() + (which * most_columns_));
  device_.inverse_ntt(ring_, masks);
  for (size_t p = 0; p < primes; ++p) {
    device_.lift(wide, digits, from_prime(masks, p, suite_.degree), suite_.primes[p]);
    for (size_t half = 0; half < 2; ++half) {
      uint32_t* key =
          keys_.data() + (which * one_key_words()) + (((2 * p) + half) * factor_words());
      device_.multiply(wide, half_of(sums, half), digits, Polys::grid(key, 1, 1, key_words(), 0),
                       p == 0 ? Output::kAssign : Output::kAdd);
    }
  }

  // Dividing by the special prime, with rounding, is taking its residue away first.
  const Polys remainders = from_prime(sums, primes, suite_.degree);
  const Polys divisor{divisors_.data()};
  device_.inverse_ntt(special_ring_.view(), remainders);
  device_.lift(ring_, lifted, remainders, suite_.special_prime);
  device_.multiply(ring_, masks, half_of(sums, 0), divisor, Output::kAssign);
  device_.multiply(ring_, half_of(to, 1), half_of(sums, 1), divisor, Output::kAdd);
  device_.multiply(ring_, to, lifted, {divisor.data + (2 * ring_.poly_words())}, Output::kAdd);
}

}  // namespace blindfetch::rlwe
