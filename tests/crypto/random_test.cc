#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "base/text.h"
#include "crypto/public_random.h"
#include "crypto/secret_random.h"

namespace blindfetch::testing {
namespace {

constexpr size_t kDraws = 1000000;

// Secrets cannot be seeded, so each count gets seven deviations: one false alarm in 10^10 runs.
void expect_frequencies(const Secret<int8_t>& values, const std::map<int, double>& chances) {
  std::map<int, double> counts;
  for (const int8_t value : values) ++counts[value];
  for (const auto& [value, chance] : chances) {
    EXPECT_NEAR(counts[value], kDraws * chance, 7 * std::sqrt(kDraws * chance)) << value;
  }
}

TEST(SecretRandom, TernaryIsUniform) {
  expect_frequencies(sample_ternary(kDraws), {{-1, 1 / 3.0}, {0, 1 / 3.0}, {1, 1 / 3.0}});
}

TEST(SecretRandom, ErrorsAreGaussian) {
  std::map<int, double> chances;
  for (int k = -11; k <= 11; ++k) {
    chances[k] = std::exp(-k * k / (2 * 3.2 * 3.2)) / (3.2 * std::sqrt(2 * std::numbers::pi));
  }
  expect_frequencies(sample_errors(kDraws), chances);
}

TEST(Sha256, MatchesThePublishedVector) {
  EXPECT_EQ(to_hex(sha256({bytes_of(std::string("a")), bytes_of(std::string("bc"))})),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

std::vector<uint32_t> expand(uint8_t seed, std::string_view label) {
  std::vector<uint32_t> poly(2048);
  PublicRandom({seed}, label).uniform(Ring(2048, std::array{33550337U}), poly.data());
  return poly;
}

// The first words come from the `openssl enc -aes-256-ctr` command.
TEST(PublicRandom, IsTheStreamThatTheProtocolSpecifies) {
  const std::vector<uint32_t> poly = expand(0, "rows");
  EXPECT_EQ(std::vector(poly.begin(), poly.begin() + 3),
            (std::vector<uint32_t>{24516351, 33367202, 908135}));
  EXPECT_LT(std::ranges::max(poly), 33550337);
  EXPECT_NE(expand(1, "rows"), poly);
  EXPECT_NE(expand(0, "rotation"), poly);
}

}  // namespace
}  // namespace blindfetch::testing
