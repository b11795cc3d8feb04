#include "crypto/rlwe/switching.h"

#include "crypto/rlwe/monomials.h"

namespace blindfetch::rlwe {
namespace {

// Returns the same grid, with each polynomial starting at the residues of a later prime.
Polys from_prime(Polys polys, size_t prime, size_t degree) {
  polys.data += prime * degree;
  return polys;
}

std::vector<uint32_t> repeated(const std::vector<uint32_t>& values, size_t times) {
  std::vector<uint32_t> all;
  for (const uint32_t value : values) all.insert(all.end(), times, value);
  return all;
}

}  // namespace

Divider::Divider(Device& device, const Evaluator& below, uint32_t prime)
    : device_(device),
      below_(below),
      prime_(prime),
      own_ring_(device, Ring(below.chain().degree, std::array{prime})),
      divisors_(monomial_factors(device, below.chain().primes, below.ring(),
                                 {{1, prime}, {-1, prime}})) {}

// Dividing with rounding is taking the centred remainder away first.
void Divider::divide(const Polys& to, const Polys& from, Output masks, Output bodies) {
  const RingView& ring = below_.ring();
  const Polys remainders = from_prime(from, ring.prime_count, ring.degree());
  const Polys lifted = below_.reserve(lifted_, to.rows / 2, to.columns);
  const Polys divisor{divisors_.data()};
  device_.inverse_ntt(own_ring_.view(), remainders);
  device_.lift(ring, lifted, remainders, prime_);
  if (masks == bodies) {
    device_.multiply(ring, to, from, divisor, masks);
  } else {
    device_.multiply(ring, half_of(to, 0), half_of(from, 0), divisor, masks);
    device_.multiply(ring, half_of(to, 1), half_of(from, 1), divisor, bodies);
  }
  device_.multiply(ring, to, lifted, {divisor.data + (2 * ring.poly_words())}, Output::kAdd);
}

KeySwitcher::KeySwitcher(Device& device, const Evaluator& evaluator)
    : device_(device),
      evaluator_(evaluator),
      wide_(device, {evaluator.chain().degree, evaluator.chain().key_primes()}),
      divider_(device, evaluator, evaluator.chain().special_prime) {}

size_t KeySwitcher::scratch_bytes(const ModulusChain& chain) {
  return 5 * spaced(chain.poly_words() + chain.degree) * sizeof(uint32_t);
}

Polys KeySwitcher::reserve_keys(Buffer<uint32_t>& buffer, size_t clients, size_t keys) const {
  return Polys::grid(buffer.reserve(device_, clients * keys * key_words()), 2 * clients,
                     keys * primes(), keys * key_words() / 2, factor_words());
}

Polys KeySwitcher::keys_at(const Polys& rows) const {
  return {rows.data, rows.rows, primes(), rows.row_stride, static_cast<ptrdiff_t>(factor_words())};
}

void KeySwitcher::load(const Polys& to, ByteView seeded) {
  wide_.load(to, seeded);
  device_.make_factors(wide_.ring(), to);
}

void KeySwitcher::shorten(const Polys& to, const Polys& from) {
  const size_t degree = wide_.chain().degree;
  for (size_t row = 0; row < to.rows; ++row) {
    for (size_t digit = 0; digit < primes(); ++digit) {
      device_.copy(to.at(row, digit), from.at(row, digit), primes() * degree * sizeof(uint32_t));
      device_.copy(to.at(row, digit) + (primes() * degree),
                   from.at(row, digit) + (from.columns * degree), degree * sizeof(uint32_t));
    }
  }
  device_.make_factors(wide_.ring(), to);
}

// A part's residues are its digits. Times the keys, they sum to an encryption of the special prime
// times the wanted phase.
void KeySwitcher::add(const Polys& to, const Polys& parts, const Polys& keys, Output masks) {
  const ModulusChain& chain = evaluator_.chain();
  const RingView& wide = wide_.ring();
  const Polys sums = wide_.reserve(sums_, parts.rows, parts.columns);
  const size_t stride = spaced(wide.poly_words());
  const Polys digits = Polys::grid(digits_.reserve(device_, parts.count() * stride), parts.rows,
                                   parts.columns, parts.columns * stride, stride);
  device_.inverse_ntt(evaluator_.ring(), parts);
  for (size_t p = 0; p < primes(); ++p) {
    device_.lift(wide, digits, from_prime(parts, p, chain.degree), chain.primes[p]);
    for (size_t half = 0; half < 2; ++half) {
      device_.multiply(wide, half_of(sums, half), digits, half_of(repeated_column(keys, p), half),
                       p == 0 ? Output::kAssign : Output::kAdd);
    }
  }
  divider_.divide(to, sums, masks, Output::kAdd);
}

Substituter::Substituter(Device& device, const Evaluator& evaluator,
                         const std::vector<uint32_t>& exponents, size_t most_columns)
    : device_(device),
      ring_(evaluator.ring()),
      switcher_(device, evaluator),
      count_(exponents.size()),
      most_columns_(most_columns),
      exponents_(device, repeated(exponents, most_columns)) {}

void Substituter::load_keys(std::span<const ByteView> clients) {
  keys_ = switcher_.reserve_keys(key_memory_, clients.size(), count_);
  for (size_t i = 0; i < clients.size(); ++i) switcher_.load(client_rows(keys_, i), clients[i]);
}

void Substituter::apply(size_t which, const Polys& to, const Polys& from) {
  device_.automorphism(ring_, to, from, exponents_.data() + (which * most_columns_));
  switcher_.add(to, half_of(to, 0),
                keys_.some_columns(which * ring_.prime_count, ring_.prime_count), Output::kAssign);
}

}  // namespace blindfetch::rlwe
