#include "crypto/damgard_jurik/private_key.h"

#include <openssl/bn.h>

#include <algorithm>

#include "base/error.h"
#include "crypto/secret_random.h"

namespace blindfetch::damgard_jurik {
namespace {

// GMP's original allocation functions, which the wiping ones below call.
struct Memory {
  void* (*allocate)(size_t) = nullptr;
  void (*release)(void*, size_t) = nullptr;
};

Memory own_memory;

void wipe_and_release(void* memory, size_t bytes) {
  wipe(memory, bytes);
  own_memory.release(memory, bytes);
}

void* move_and_wipe(void* memory, size_t old_bytes, size_t bytes) {
  void* moved = own_memory.allocate(bytes);
  std::memcpy(moved, memory, std::min(old_bytes, bytes));
  wipe_and_release(memory, old_bytes);
  return moved;
}

// Makes GMP wipe all memory that it frees. This runs at start, before any thread can be using GMP.
[[gnu::constructor]] void wipe_every_integer() {
  mp_get_memory_functions(&own_memory.allocate, nullptr, &own_memory.release);
  mp_set_memory_functions(own_memory.allocate, move_and_wipe, wipe_and_release);
}

// Each candidate is fresh, so those that are thrown away say nothing of the one that is kept. With
// the two top bits set, a product of two has all its bits.
Integer random_prime(size_t bits) {
  const std::shared_ptr<BN_CTX> context(BN_CTX_secure_new(), BN_CTX_free);
  const std::shared_ptr<BIGNUM> candidate(BN_secure_new(), BN_clear_free);
  for (Secret<uint8_t> bytes(bits / 8);;) {
    fill_with_secrets(bytes);
    bytes.front() |= 1U;
    bytes.back() |= 0xC0U;
    int verdict = -1;
    if (context && candidate &&
        BN_lebin2bn(bytes.data(), static_cast<int>(bytes.size()), candidate.get()) != nullptr) {
      BN_set_flags(candidate.get(), BN_FLG_CONSTTIME);
      verdict = BN_check_prime(candidate.get(), context.get(), nullptr);
    }
    if (verdict < 0) fail(ErrorKind::kUnavailable, "OpenSSL cannot test a prime");
    if (verdict == 1) return read_integer(bytes);
  }
}

Integer silent_power(const Integer& base, const Integer& exponent, const Integer& modulus) {
  Integer result;
  mpz_powm_sec(result.get_mpz_t(), base.get_mpz_t(), exponent.get_mpz_t(), modulus.get_mpz_t());
  return result;
}

// Returns the inverse of `value` mod prime^count. Euclid's steps would depend on the secret, so
// this uses Fermat's theorem and then Newton's steps, each of which doubles the digits that are
// right.
Integer silent_inverse(const Integer& value, const Integer& prime, size_t count) {
  const Integer modulus = power(prime, count);
  Integer inverse = silent_power(value, prime - 2, prime);
  for (size_t right = 1; right < count; right *= 2)
    inverse = reduced(inverse * (2 - value * inverse), modulus);
  return inverse;
}

Integer joined(const Integer& first, const Integer& first_modulus, const Integer& second,
               const Integer& second_modulus, const Integer& inverse) {
  return first + first_modulus * reduced((second - first) * inverse, second_modulus);
}

}  // namespace

PrivateKey::Half::Half(const Integer& prime, const Integer& modulus, size_t level)
    : prime(prime), level(level), plain(power(prime, level)), cipher(plain * prime) {
  // 1 / i is (1 + k * cipher) / i, for the one k below i that makes it whole.
  for (size_t i = 1; i <= level; ++i) {
    Integer sum = 0;
    for (size_t k = 0; k < i; ++k) {
      const Integer multiple = 1 + k * cipher;
      sum += (multiple / i) * static_cast<size_t>(multiple % i == 0);
    }
    inverses.push_back(sum);
  }
  scale = silent_inverse(logarithm(reduced(1 + modulus, cipher)) * (prime - 1), prime, level);
  // -1 / (prime - 1), as a geometric series.
  root_exponent = (plain - 1) / (prime - 1);
}

// The series of log(1 + u) ends at u^s.
Integer PrivateKey::Half::logarithm(const Integer& value) const {
  const Integer small = value - 1;
  Integer sum = 0;
  for (size_t i = level; i > 0; --i) sum = reduced((inverses[i - 1] - sum) * small, cipher);
  return sum / prime;
}

// The N^s-th powers are the (prime - 1)-th roots of unity, one over each residue mod the prime.
// This takes a random number to its own, with an exponent s times shorter than prime^s.
Integer PrivateKey::Half::residue() const {
  Secret<uint8_t> bytes((mpz_sizeinbase(prime.get_mpz_t(), 2) / 8) + 32);
  fill_with_secrets(bytes);
  const Integer start = 1 + read_integer(bytes) % (prime - 1);
  const Integer excess = silent_power(start, prime - 1, cipher) - 1;
  return reduced(start * power_near_one(excess, root_exponent, level, cipher), cipher);
}

PrivateKey PrivateKey::generate(uint32_t bits, size_t levels) {
  return {random_prime(bits / 2), random_prime(bits / 2), levels};
}

PrivateKey::PrivateKey(const Integer& first, const Integer& second, size_t levels)
    : modulus_(first * second) {
  levels_.reserve(levels);
  for (size_t level = 1; level <= levels; ++level) {
    levels_.push_back({{Half(first, modulus_, level), Half(second, modulus_, level)},
                       silent_inverse(power(first, level + 1), second, level + 1)});
  }
}

void PrivateKey::encrypt_bit(size_t level, uint32_t bit, ByteSpan ciphertext) const {
  const auto& [halves, inverse] = levels_.at(level - 1);
  const Integer zero =
      joined(halves[0].residue(), halves[0].cipher, halves[1].residue(), halves[1].cipher, inverse);
  Secret<uint8_t> one(ciphertext.size());
  write_integer(zero, ciphertext);
  write_integer(reduced(zero * (1 + modulus_), halves[0].cipher * halves[1].cipher), one);
  const auto mask = static_cast<uint8_t>(0 - bit);
  for (size_t i = 0; i < one.size(); ++i)
    ciphertext[i] ^= static_cast<uint8_t>((ciphertext[i] ^ one[i]) & mask);
}

// The power prime - 1 clears the randomness, and leaves (1 + N)^(m * (prime - 1)).
Integer PrivateKey::decrypt(size_t level, const Integer& ciphertext) const {
  const auto& [halves, inverse] = levels_.at(level - 1);
  const auto part = [&](const Half& half) {
    return reduced(
        half.logarithm(silent_power(ciphertext, half.prime - 1, half.cipher)) * half.scale,
        half.plain);
  };
  return joined(part(halves[0]), halves[0].plain, part(halves[1]), halves[1].plain,
                inverse * halves[0].prime);
}

}  // namespace blindfetch::damgard_jurik
