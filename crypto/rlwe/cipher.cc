#include "crypto/rlwe/cipher.h"

#include "crypto/rlwe/small_polys.h"

namespace blindfetch::rlwe {
namespace {

// These primes serve every degree, and their product is far above any coefficient of a compact mask
// times a secret.
constexpr std::array<uint32_t, 2> kExactPrimes{1073643521, 1073479681};

// Device views are not const, even where a call only reads them.
Polys read_only(const Secret<uint32_t>& words) { return {const_cast<uint32_t*>(words.data())}; }

}  // namespace

Cipher::Cipher(const ModulusChain& chain)
    : chain_(chain),
      ring_(chain.degree, chain.primes),
      key_ring_(chain.degree, chain.key_primes()),
      exact_(chain.degree, kExactPrimes) {}

Secret<uint32_t> Cipher::factor(const Ring& ring, const Secret<int8_t>& values,
                                int32_t sign) const {
  Secret<uint32_t> words(2 * ring.poly_words());
  add_terms(ring, words.data(), [&](uint32_t i, const Prime&) { return sign * values[i]; });
  cpu_.ntt(ring.view(), {words.data()});
  cpu::PolyArithmetic::make_factors(ring.view(), {words.data()});
  return words;
}

SecretKey Cipher::key_of(const Secret<int8_t>& ternary) const {
  return {ternary, factor(ring_, ternary, -1), factor(exact_, ternary, 1)};
}

void Cipher::seal(const Ring& ring, const Secret<uint32_t>& negated, Secret<uint32_t> phase,
                  Bytes& to) const {
  const Digest seed = fresh_public_seed();
  auto seed_words = std::bit_cast<std::array<uint32_t, kSeedWords>>(seed);
  std::vector<uint32_t> mask(ring.poly_words());
  cpu_.uniform(ring.view(), {mask.data()}, {seed_words.data()});

  add_small(ring, phase.data(), sample_errors(ring.degree()));
  cpu_.ntt(ring.view(), {phase.data()});
  cpu_.multiply(ring.view(), {phase.data()}, {mask.data()}, read_only(negated), Output::kAdd);

  append(to, seed);
  const uint32_t* residues = phase.data();
  for (const Prime& prime : ring.primes()) {
    const BitFields fields = residue_fields(1, ring.degree(), prime.value);
    to.resize(to.size() + fields.row_bytes());
    cpu::PolyArithmetic::pack(fields, {&to[to.size() - fields.row_bytes()], 0}, {residues, 0});
    residues += ring.degree();
  }
}

void Cipher::encrypt(const SecretKey& key, const Secret<uint64_t>& message, Bytes& to) const {
  Secret<uint32_t> phase(ring_.poly_words());
  uint32_t* residues = phase.data();
  for (const Prime& prime : ring_.primes()) {
    for (size_t i = 0; i < message.size(); ++i) {
      residues[i] = static_cast<uint32_t>(prime.divisor.remainder(message[i]));
    }
    residues += ring_.degree();
  }
  seal(ring_, key.negated, std::move(phase), to);
}

void Cipher::encrypt(const SecretKey& key, const Secret<uint32_t>& message, uint32_t denominator,
                     Bytes& to) const {
  Secret<uint32_t> phase;
  phase.reserve(ring_.poly_words());
  for (const Prime& prime : ring_.primes()) {
    const uint64_t inverse = inverse_mod(denominator, prime.value);
    for (const uint32_t coefficient : message) {
      phase.push_back(static_cast<uint32_t>(prime.divisor.remainder(coefficient * inverse)));
    }
  }
  seal(ring_, key.negated, std::move(phase), to);
}

void Cipher::write_key(const SecretKey& key, const Ring& key_ring, const Secret<int32_t>& other,
                       Bytes& to) const {
  const Secret<uint32_t> negated = factor(key_ring, key.ternary, -1);
  for (size_t digit = 0; digit + 1 < key_ring.primes().size(); ++digit) {
    const Prime& prime = key_ring.primes()[digit];
    Secret<uint32_t> phase(key_ring.poly_words());
    for (size_t i = 0; i < other.size(); ++i) {
      phase[(digit * other.size()) + i] = static_cast<uint32_t>(prime.divisor.remainder(
          uint64_t{residue_of(other[i], prime.value)} * chain_.special_prime));
    }
    seal(key_ring, negated, std::move(phase), to);
  }
}

void Cipher::write_substitution_key(const SecretKey& key, uint32_t exponent, Bytes& to) const {
  const Secret<int8_t> moved = substituted(key.ternary, exponent);
  write_key(key, key_ring_, {moved.begin(), moved.end()}, to);
}

void Cipher::write_square_key(const SecretKey& key, size_t primes, Bytes& to) const {
  const RingView ring = exact_.view();
  Secret<uint32_t> product(exact_.poly_words());
  cpu_.multiply(ring, {product.data()}, read_only(key.exact), read_only(key.exact),
                Output::kAssign);
  cpu_.inverse_ntt(ring, {product.data()});
  Secret<int32_t> square(chain_.degree);
  for (size_t i = 0; i < square.size(); ++i) {
    square[i] = static_cast<int32_t>(ring.pair.centred(product[i], product[square.size() + i]));
  }
  write_key(key, Ring(chain_.degree, chain_.shortened(primes).key_primes()), square, to);
}

Secret<uint32_t> Cipher::phase(const SecretKey& key, ByteView compact, Precision precision) const {
  const size_t degree = chain_.degree;
  const BitFields mask_fields{1, degree, precision.mask_bits, 0};
  const RingView ring = exact_.view();
  Secret<uint32_t> words(degree);
  Secret<uint32_t> product(exact_.poly_words());
  cpu_.unpack(mask_fields, {words.data(), 0}, {compact.data(), 0});
  cpu_.lift(ring, {product.data()}, {words.data()}, 1U << precision.mask_bits);
  cpu_.multiply(ring, {product.data()}, {product.data()}, read_only(key.exact), Output::kAssign);
  cpu_.inverse_ntt(ring, {product.data()});

  cpu_.unpack(BitFields::top(1, degree, precision.body_bits), {words.data(), 0},
              {&compact[mask_fields.row_bytes()], 0});
  for (size_t i = 0; i < degree; ++i) {
    const int64_t exact = ring.pair.centred(product[i], product[degree + i]);
    words[i] += static_cast<uint32_t>(exact) << (32 - precision.mask_bits);
  }
  return words;
}

void Cipher::decrypt(const SecretKey& key, ByteView compact, Precision precision, uint32_t bits,
                     uint8_t* plaintext) const {
  const Secret<uint32_t> words = phase(key, compact, precision);
  cpu::PolyArithmetic::pack(BitFields::top(1, words.size(), bits), {plaintext, 0},
                            {words.data(), 0});
}

}  // namespace blindfetch::rlwe
