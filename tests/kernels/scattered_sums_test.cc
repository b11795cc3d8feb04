#include "kernels/cpu/scattered_sums.h"

#include <gtest/gtest.h>

#include <random>

#include "kernels/cpu/cpu_device.h"
#include "kernels/cpu/dispatch.h"
#include "tests/emulation/avx512/emulated_avx512.h"

namespace blindfetch::cpu {
namespace {

constexpr size_t kDegree = 1024;
constexpr std::array<uint32_t, 2> kPrimes{67104769, 1073479681};
constexpr size_t kWords = kDegree * kPrimes.size();
constexpr uint32_t kFactors = 3;
constexpr uint32_t kSums = 7;

// More terms than a batch, and then a few, to show that taking the sums clears them.
void check(const IsaKernels& isa) {
  SCOPED_TRACE(isa.poly.name);
  const Ring ring(kDegree, kPrimes);
  std::mt19937 random(1);
  const auto below = [&](uint32_t bound) { return static_cast<uint32_t>(random() % bound); };
  const auto fill = [&](uint32_t* poly) {
    for (size_t i = 0; i < kWords; ++i) {
      const uint32_t prime = kPrimes.at(i / kDegree);
      poly[i] = i % 5 == 0 ? prime - 1 : below(prime);
    }
  };
  ScatteredSums sums(isa, ring.view(), kFactors, kSums);
  std::vector<uint32_t> factor_words(4 * kWords * kFactors);
  const Polys factors =
      Polys::grid(factor_words.data(), 2, kFactors, 2 * kWords * kFactors, 2 * kWords);
  for (size_t i = 0; i < factors.count(); ++i) fill(factors.at(i % 2, i / 2));
  make_cpu_device(1)->make_factors(ring.view(), factors);
  for (size_t i = 0; i < kFactors; ++i) sums.set_factor(i, factors.some_columns(i, 1));

  for (const size_t count : {1030U, 3U}) {
    std::vector<uint32_t> expected(2 * kWords * kSums);
    for (size_t made = 0; made < count; ++made) {
      const ScatterTerm term{below(kFactors),
                             {below(kSums), below(kSums), below(kSums), below(kSums)}};
      uint32_t* poly = sums.add(term);
      fill(poly);
      for (size_t i = 0; i < 2 * kWords; ++i) {
        const size_t at = i % kWords;
        const uint64_t product = uint64_t{poly[at]} * factors.at(i / kWords, term.factor)[at];
        for (const size_t pair : term.sums) {
          uint32_t& sum = expected[(2 * kWords * pair) + i];
          sum = static_cast<uint32_t>((sum + product) % kPrimes.at(at / kDegree));
        }
      }
    }
    std::vector<uint32_t> found(expected.size());
    const Polys pairs = Polys::grid(found.data(), 2, kSums, kWords, 2 * kWords);
    sums.take(0, pairs.some_columns(0, 2));
    sums.take(2, pairs.some_columns(2, kSums - 2));
    EXPECT_TRUE(found == expected);
  }
}

TEST(ScatteredSums, EveryInstructionSetAgreesWithPlainArithmetic) {
  for (const std::string& name : supported_isas()) check(select_isa(name));
  check(emulated_avx512_kernels());
}

}  // namespace
}  // namespace blindfetch::cpu
