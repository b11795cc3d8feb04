// The noise of `lwe`, measured on real ciphertexts, against the formulas that clients check.
#include "schemes/lwe/noise.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "kernels/cpu/cpu_device.h"
#include "schemes/lwe/evaluator.h"
#include "schemes/lwe/query.h"
#include "tests/support/files.h"
#include "tests/support/local_server.h"

namespace blindfetch::lwe {
namespace {

using namespace blindfetch::testing;

constexpr size_t kNoisyRows = 8192;
constexpr size_t kGroupRecord = kDegree - kSlotCheckBytes;

// Rounding to digits, the rotation key's error, and the mask's 18 bits.
double usual_packing_noise() { return std::hypot(247000, 60000, 175000); }

// The deviation of the noise before the reply was rounded, in the last group of some rows. A slot
// is one group, and every level's bit is 1.
double measured_noise(const SharedDatabase& database, const Shape& shape, size_t queries = 18) {
  const Params params(database->manifest(), shape);
  Batcher batcher(plain_cpu());
  const auto prepared = batcher.add(
      [&](const DeviceContext& device_context) {
        return std::make_unique<Evaluator>(device_context, Matrix{params, {database}},
                                           Striping(params, UINT32_MAX, 1));
      },
      1);
  QueryGenerator maker(params);
  maker.set_masks(prepared->all_metadata[0]);
  double squares = 0;
  for (size_t i = 0; i < queries; ++i) {
    const std::array row{((i * 481) + 14) % params.rows()};
    Bytes query;
    const QuerySecret secret = maker.ask(row, UINT32_MAX, query);
    const Query asked{0, SharedBytes(query)};
    const auto phases = maker.phases(secret, batcher.submit(prepared, {&asked, 1})[0]->wait());
    Bytes expected(kDegree);
    database->read(((row[0] + 1) * shape.columns) - kDegree, expected);
    for (size_t k = 0; k < kDegree; ++k) {
      const uint32_t phase = phases[phases.size() - kDegree + k];
      squares += std::pow(static_cast<int32_t>(phase - (uint32_t{expected[k]} << 24U)), 2);
    }
  }
  const double rounding = std::ldexp(1, 32 - kReplyBits);
  return std::sqrt((squares / static_cast<double>(queries * kDegree)) - (rounding * rounding / 12));
}

// The margin is six deviations of the measurement itself.
TEST(LweNoise, MatchesItsFormulaOnRandomBytes) {
  const auto database = build_array(random_bytes(kNoisyRows * kGroupRecord), kGroupRecord);
  for (const uint32_t bits : {32U, 26U, 25U, 24U}) {
    const double predicted =
        std::hypot(usual_packing_noise(), row_noise(kNoisyRows, bits, 256 / std::sqrt(12)));
    EXPECT_NEAR(measured_noise(database, {kDegree, 0, 0, bits}) / predicted, 1, 0.09) << bits;
  }
}

// Every column here has the same selection noise, so it is tested by itself below.
TEST(LweNoise, PackingStaysWithinItsBoundOnConstantBytes) {
  for (const char byte : {'\x80', '\xFF', '\0'}) {
    const auto database = build_array(std::string(kNoisyRows * kGroupRecord, byte), kGroupRecord);
    EXPECT_LT(measured_noise(database, {kDegree, 0, 0, 32}),
              1.09 * noise_deviation(kNoisyRows, 32, 0));
  }
}

TEST(LweNoise, MatchesItsFormulaOnTheLargestBytes) {
  std::string records = random_bytes(kNoisyRows * kGroupRecord);
  for (char& byte : records) byte = byte < 0 ? '\x80' : '\x7F';
  const auto database = build_array(records, kGroupRecord);
  const uint32_t bits = Params(database->manifest(), {kDegree}).shape().query_bits;
  const double ratio = measured_noise(database, {kDegree}) / noise_deviation(kNoisyRows, bits, 0);
  EXPECT_GT(ratio, 0.75);
  EXPECT_LT(ratio, 1.03);
}

TEST(LweNoise, MatchesItsFormulaThroughThreeLevels) {
  constexpr size_t kFewRows = 64;
  const auto database = build_array(random_bytes(8 * kFewRows * kGroupRecord), kGroupRecord);
  const double predicted =
      std::hypot(usual_packing_noise(), gate_noise(3, false), rounded_key_noise(false));
  const double measured = measured_noise(database, {8 * kDegree, 0, 3, 32}, 120);
  EXPECT_NEAR(measured / predicted, 1, 0.03);
  EXPECT_LT(measured, noise_deviation(kFewRows, 32, 3));
}

// Returns the deviation of what levels add to 2^levels groups, when the last is chosen. If
// `is_worst`, each group is the one before it at any level plus the same ciphertext, as contents
// can bring about. The first of the query's levels is left out, so that the window comes unrounded.
double measured_gate_noise(uint32_t levels, bool is_worst) {
  const size_t count = size_t{1} << levels;
  const Params params(shaped(2 * count, kDegree), {2 * count * kDegree, 0, levels + 1});
  MemoryManager memory_manager(make_cpu_device(2), kGiB, std::nullopt, nullptr);
  Device& device = memory_manager.device();
  const auto pool = std::make_shared<MessagePool>(device.pinned_allocator(), kGiB);
  const RingView view = ring().view();
  std::vector<uint64_t> halvings;
  for (size_t left = count; left > 0; left /= 2) halvings.push_back(left);
  Selector selector({memory_manager}, view, params, 1, halvings);

  constexpr size_t kQueries = 12;
  std::mt19937 random(levels);
  double squares = 0;
  for (size_t query = 0; query < kQueries; ++query) {
    std::vector<uint32_t> groups(count * kGroupWords);
    std::ranges::generate(groups, std::ref(random));
    for (size_t i = 2 * kGroupWords; is_worst && i < groups.size(); ++i) {
      const uint32_t first = groups[i % kGroupWords];
      const uint32_t step = groups[kGroupWords + (i % kGroupWords)] - first;
      groups[i] = first + (static_cast<uint32_t>(std::popcount(i / kGroupWords)) * step);
    }
    Bytes message;
    QuerySecret secret = QueryGenerator(params).ask(std::array<uint64_t, 1>{}, UINT32_MAX, message);
    const size_t level_bytes = (levels + 1) * kLevelBytes;
    const SharedBytes keys = SharedBytes(message).slice(message.size() - level_bytes, level_bytes);
    Answers answers(*pool, memory_manager.transfers());
    selector.select(groups_at(groups.data(), 1, count), {&keys, 1}, answers);
    memory_manager.transfers().end_step();
    std::vector<uint32_t> gap(kGroupWords);
    std::ranges::copy(answers.take(0), writable_bytes_of(gap).begin());
    for (size_t i = 0; i < kGroupWords; ++i) gap[i] -= groups[groups.size() - kGroupWords + i];

    // The noise is the phase of that difference. The mask times the secret is under 2^43.
    std::vector<uint32_t> product(kPolyWords);
    for (size_t i = 0; i < kPolyWords; ++i) product[i] = gap[i % kDegree] % kPrimes.at(i / kDegree);
    device.ntt(view, {product.data()});
    device.multiply(view, {product.data()}, {product.data()}, {secret.factor.data()},
                    Output::kAssign);
    device.inverse_ntt(view, {product.data()});
    for (size_t i = 0; i < kDegree; ++i) {
      const auto masked =
          static_cast<uint32_t>(view.pair.centred(product[i], product[kDegree + i]));
      squares += std::pow(static_cast<int32_t>(gap[kDegree + i] - masked), 2);
    }
  }
  return std::sqrt(squares / (kQueries * kDegree));
}

TEST(LweNoise, GatesMatchTheirFormula) {
  for (const uint32_t levels : {1U, 4U, 8U}) {
    EXPECT_NEAR(measured_gate_noise(levels, false) / gate_noise(levels, false), 1, 0.035) << levels;
  }
}

// Under one base for every level, the masks' errors would add up too, to 1.7 times this at 8.
TEST(LweNoise, GatesMatchTheirFormulaOnTheWorstContents) {
  for (const uint32_t levels : {4U, 8U}) {
    EXPECT_NEAR(measured_gate_noise(levels, true) / gate_noise(levels), 1, 0.035) << levels;
  }
}

}  // namespace
}  // namespace blindfetch::lwe
