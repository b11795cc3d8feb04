// The cryptosystem and its multi-exponentiation, against published vectors and plain GMP.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <set>

#include "crypto/damgard_jurik/comb.h"
#include "crypto/damgard_jurik/private_key.h"
#include "tests/support/files.h"

namespace blindfetch::testing {
namespace {

using namespace damgard_jurik;

Integer seeded(size_t bytes, uint64_t seed) {
  return read_integer(bytes_of(random_bytes(bytes, seed)));
}

Integer plain_power(const Integer& base, const Integer& exponent, const Integer& modulus) {
  Integer result;
  mpz_powm(result.get_mpz_t(), base.get_mpz_t(), exponent.get_mpz_t(), modulus.get_mpz_t());
  return result;
}

TEST(DamgardJurik, LevelOneIsPaillierAsPublished) {
  const std::filesystem::path path = public_data("paillier/paillier_2048.json");
  if (!exists(path)) GTEST_SKIP() << "paillier is not in $BLINDFETCH_TEST_DATA";
  const auto vectors = nlohmann::json::parse(read_file(path));
  const auto number = [](const nlohmann::json& hex) { return Integer(hex.get<std::string>(), 16); };
  const PrivateKey key(number(vectors["p"]), number(vectors["q"]), 1);
  const Integer& modulus = key.modulus();
  const Integer square = modulus * modulus;
  Integer product = 1;
  for (const auto& one : vectors["encryptions"]) {
    EXPECT_EQ(key.decrypt(1, number(one["c"])), number(one["m"]));
    EXPECT_EQ(power_near_one(modulus, number(one["m"]), 1, square) *
                  plain_power(number(one["r"]), modulus, square) % square,
              number(one["c"]));
    product = product * number(one["c"]) % square;
  }
  EXPECT_EQ(product, number(vectors["sum"]["c"]));
  EXPECT_EQ(key.decrypt(1, product), number(vectors["sum"]["m"]));
}

// With n = 1000003 * 1000033, each is (1 + n)^m r^n mod n^2, as Python's integers give it.
TEST(DamgardJurik, LevelOneIsPaillierOnKnownNumbers) {
  const PrivateKey key(Integer(1000003), Integer(1000033), 1);
  const Integer first("687491236425761097824740");
  const Integer second("206372696558661076729132");
  EXPECT_EQ(key.decrypt(1, first), 123456789);
  EXPECT_EQ(key.decrypt(1, second), 42);
  EXPECT_EQ(key.decrypt(1, first * second % (key.modulus() * key.modulus())), 123456831);
}

TEST(DamgardJurik, EveryLevelDecryptsTheDefinition) {
  const PrivateKey key = PrivateKey::generate(512, 9);
  const Integer& modulus = key.modulus();
  EXPECT_EQ(mpz_sizeinbase(modulus.get_mpz_t(), 2), 512);
  for (size_t level = 1; level <= 9; ++level) {
    const Integer plain = power(modulus, level);
    const Integer cipher = plain * modulus;
    for (const Integer& message :
         std::vector<Integer>{0, 1, 3, plain - 1, seeded(600, level) % plain}) {
      const Integer bare = plain_power(1 + modulus, message, cipher);
      EXPECT_EQ(power_near_one(modulus, message, level, cipher), bare);
      EXPECT_EQ(key.decrypt(level, bare * plain_power(seeded(600, 99), plain, cipher) % cipher),
                message);
    }
    EXPECT_LT(key.decrypt(level, 0), plain);
  }
}

TEST(DamgardJurik, BitsAreEncryptedAfreshModBothPrimes) {
  const PrivateKey key = PrivateKey::generate(512, 4);
  std::set<Integer> seen;
  for (uint32_t turn = 0; turn < 24; ++turn) {
    const size_t level = 1 + (turn / 6);
    Bytes bytes((level + 1) * 64);
    key.encrypt_bit(level, turn % 2, bytes);
    const Integer ciphertext = read_integer(bytes);
    EXPECT_EQ(key.decrypt(level, ciphertext), turn % 2);
    for (const Integer& other : seen) EXPECT_EQ(gcd(ciphertext - other, key.modulus()), 1);
    seen.insert(ciphertext);
  }
}

// The moduli are either side of the change in the way of reducing, and have small factors.
TEST(Comb, EveryPlanGivesThePlainProduct) {
  constexpr size_t kBits = 203;
  for (const size_t bytes : {9U, 256U, 1528U, 1536U}) {
    const Integer modulus = (Integer(1) << (8 * bytes)) - 1;
    for (const CombPlan plan : {CombPlan{1, kBits, 1, 1},
                                {1, kBits, 9, 4},
                                {7, kBits, 1, 7},
                                {5, kBits, 3, 4},
                                {2, kBits, kBits, 3}}) {
      Comb comb(modulus, plan, [] {});
      std::vector<Integer> exponents(plan.bases);
      for (size_t i = 0; i < plan.bases; ++i) comb.set_base(i, modulus - 1 - seeded(bytes - 1, i));
      for (size_t i = 0; i < plan.tables(); ++i) comb.fill_table(i);
      EXPECT_EQ(comb.raise(exponents), 1);
      Integer expected = 1;
      for (size_t i = 0; i < plan.bases; ++i) {
        exponents[i] = i == 0 ? Integer((Integer(1) << kBits) - 1) : seeded(25 / i, i);
        expected = expected *
                   plain_power(modulus - 1 - seeded(bytes - 1, i), exponents[i], modulus) % modulus;
      }
      EXPECT_EQ(comb.raise(exponents), expected);
    }
  }
}

}  // namespace
}  // namespace blindfetch::testing
