// What `lwe` promises beyond the conformance suite: its noise, its secrets and its parameters.
#include <gtest/gtest.h>

#include <cmath>

#include "blindfetch/v1/lwe.pb.h"
#include "kernels/cpu/cpu_device.h"
#include "schemes/api/scheme_client.h"
#include "schemes/lwe/evaluator.h"
#include "schemes/lwe/query.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/local_server.h"

namespace blindfetch::lwe {
namespace {

using namespace blindfetch::testing;

constexpr size_t kRows = 8192;
constexpr size_t kRecord = kDegree - kSlotCheckBytes;

// The deviation of the noise before the reply was rounded, over 18 queries.
double measured_noise(const SharedDatabase& database, uint32_t query_bits) {
  const Params params(database->manifest(), kDegree, query_bits);
  Batcher batcher(plain_cpu());
  QueryGenerator maker(params);
  const auto prepare = [&](const DeviceContext& device_context) {
    auto evaluator = std::make_unique<Evaluator>(device_context, database, params,
                                                 std::array{Stripe{0, kDegree}});
    maker.set_mask(evaluator->metadata(0));
    return evaluator;
  };
  const auto prepared = batcher.add(prepare, 1);
  double squares = 0;
  for (size_t i = 0; i < 18; ++i) {
    const uint64_t row = (i * 481) + 14;
    Bytes query;
    const QuerySecret secret = maker.ask(row, query);
    const Query asked{0, SharedBytes(query)};
    const auto phases = maker.phases(secret, batcher.submit(prepared, {&asked, 1})[0]->wait());
    Bytes expected(kDegree);
    database->read(row * kDegree, expected);
    for (size_t k = 0; k < kDegree; ++k) {
      squares += std::pow(static_cast<int32_t>(phases[k] - (uint32_t{expected[k]} << 24U)), 2);
    }
  }
  const double rounding = std::ldexp(1, 32 - kReplyBits);
  return std::sqrt((squares / (18 * kDegree)) - (rounding * rounding / 12));
}

// The margin is six deviations of the measurement itself.
TEST(LweNoise, MatchesItsFormulaOnRandomBytes) {
  const auto database = build_array(random_bytes(kRows * kRecord), kRecord);
  const double packing = std::hypot(247000, 60000, 175000);
  for (const uint32_t bits : {32U, 26U, 25U, 24U}) {
    const double predicted = noise_deviation(kRows, bits, 256 / std::sqrt(12), packing);
    EXPECT_NEAR(measured_noise(database, bits) / predicted, 1, 0.09) << bits;
  }
}

// Every column here has the same selection noise, so it is tested by itself below.
TEST(LweNoise, PackingStaysWithinItsBoundOnConstantBytes) {
  for (const char byte : {'\x80', '\xFF', '\0'}) {
    const auto database = build_array(std::string(kRows * kRecord, byte), kRecord);
    EXPECT_LT(measured_noise(database, 32), 1.09 * noise_deviation(kRows, 32));
  }
}

TEST(LweNoise, MatchesItsFormulaOnTheLargestBytes) {
  std::string records = random_bytes(kRows * kRecord);
  for (char& byte : records) byte = byte < 0 ? '\x80' : '\x7F';
  const auto database = build_array(records, kRecord);
  const uint32_t bits = Params(database->manifest(), kDegree).query_bits();
  const double ratio = measured_noise(database, bits) / noise_deviation(kRows, bits);
  EXPECT_GT(ratio, 0.75);
  EXPECT_LT(ratio, 1.03);
}

// Under one secret, the difference of two queries would be small but for the wanted rows.
TEST(LweQuery, TwoForOneRowShareNoSecret) {
  const Params params(shaped(kRows, kDegree), kDegree);
  const QueryGenerator maker(params);
  Bytes message;
  const QuerySecret first = maker.ask(5, message);
  const QuerySecret second = maker.ask(5, message);
  EXPECT_NE(first.factor, second.factor);

  std::vector<uint32_t> words(2 * kRows);
  make_cpu_device(1)->unpack(params.selection_fields(2), {words.data(), kRows},
                             {&message[kKeyBytes], params.query_bytes()});
  size_t far_apart = 0;
  for (size_t i = 0; i < kRows; ++i) {
    far_apart += (words[i] - words[kRows + i] + (1U << 30U)) >> 31U;
  }
  EXPECT_NEAR(static_cast<double>(far_apart), kRows / 2.0, 7 * std::sqrt(kRows / 4.0));
}

TEST(LweQuery, EveryQueryOfAStreamHasItsOwnKeys) {
  LocalServer server;
  const auto database = build_array(random_bytes(200000), 100000);
  server.publish(database, {"lwe"});
  const Params params = Params::choose(database->manifest());
  ASSERT_GT(params.rows_per_lookup(), 1);
  std::string sent;
  server.on_request = [&](const v1::Frame& frame) { sent += frame.data(); };
  get(server, {"1", "1"});

  const size_t queries = sent.size() / params.query_bytes();
  ASSERT_EQ(queries, 2 * params.rows_per_lookup());
  std::vector<uint32_t> keys(queries * 2 * kPolyWords);
  make_cpu_device(1)->unpack(key_fields(queries), {keys.data(), 2 * kPolyWords},
                             {bytes_of(sent).data(), params.query_bytes()});
  // Keys under one secret would differ only by their errors.
  for (size_t a = 0; a < queries; ++a) {
    for (size_t b = 0; b < a; ++b) {
      size_t close = 0;
      for (size_t i = 0; i < kDegree; ++i) {
        close += keys[(a * 2 * kPolyWords) + i] - keys[(b * 2 * kPolyWords) + i] + 64 < 128 ? 1 : 0;
      }
      EXPECT_LT(close, 10);
    }
  }
}

// With no error term, the secret would follow from the query by linear algebra.
TEST(LweQuery, KeysCarryErrorsOfTheRightSize) {
  const Params params(shaped(1, kDegree), kDegree);
  Bytes message;
  QuerySecret secret = QueryGenerator(params).ask(0, message);
  const auto cpu = make_cpu_device(1);
  const RingView view = ring().view();
  std::vector<uint32_t> keys(2 * kPolyWords);
  cpu->unpack(key_fields(1), {keys.data(), 0}, {message.data(), 0});
  std::vector<uint32_t> masks = public_polynomials(params, kPolyWords);
  const Polys products = Polys::list(&masks[kPolyWords], 2, kPolyWords);
  cpu->multiply(view, products, products, {secret.factor.data()}, Output::kAssign);
  cpu->inverse_ntt(view, products);
  for (size_t key = 0; key < 2; ++key) {
    double squares = 0;
    for (size_t i = 0; i < kDegree; ++i) {
      const auto whole = [&](const uint32_t* poly) {
        return view.pair.compose(poly[i], poly[kDegree + i]);
      };
      const uint64_t rest = whole(&keys[key * kPolyWords]) + kModulus - whole(products.at(0, key));
      const uint64_t error = (rest + kGadget + 100) % kModulus % kGadget;
      squares += std::pow(static_cast<double>(error) - 100, 2);
    }
    EXPECT_NEAR(std::sqrt(squares / kDegree), kErrorDeviation, 0.35);
  }
}

TEST(LweQuery, UnreducedKeysAreRefused) {
  const Params params(shaped(1, kDegree), kDegree);
  EXPECT_THAT([&] { check_queries(params, Bytes(params.query_bytes(), 0xFF)); },
              fails(ErrorKind::kInput, "modulus"));
}

TEST(LweParams, WeakOnesAreRefusedBeforeAnythingIsSent) {
  LocalServer server;
  server.publish(build("t.csv", numbered_csv(2000)), {"lwe", "trivial"});
  using Change = std::function<void(v1::LweParameters&)>;
  const std::vector<std::pair<Change, const char*>> changes{
      {[](auto& p) { p.set_degree(1024); }, "weaker than 128-bit"},
      {[](auto& p) { p.add_primes(65537); }, "weaker than 128-bit"},
      {[](auto& p) { p.set_primes(1, 12289); }, "ring"},
      {[](auto& p) { p.set_query_bits(p.query_bits() - 1); }, "may not decode"},
      {[](auto& p) { p.set_query_bits(0); }, "may not decode"},
      {[](auto& p) { p.set_query_bits(33); }, "may not decode"},
      {[](auto& p) { p.set_columns(0); }, "columns"},
      {[](auto& p) { p.set_columns(uint64_t{1} << 40U); }, "columns"}};
  for (const auto& change : changes) {
    server.on_describe = [&](v1::DescribeResponse& description) {
      change_parameters(description, change.first);
    };
    EXPECT_THAT([&] { get(server, {"key1"}); }, fails(ErrorKind::kVerification, change.second));
    EXPECT_THAT(server.take_transcript(), ::testing::ElementsAre("describe"));
  }
}

TEST(LweParams, AGibibyteCostsUnder310Kilobytes) {
  const v1::Manifest manifest = shaped(65536, 16 * kKiB);
  const Params params = Params::choose(manifest);
  EXPECT_EQ(params.rows(), 65536);
  EXPECT_EQ(params.query_bits(), 26);
  const v1::Offer offer = server_scheme_named("lwe").offer(manifest);
  EXPECT_LT(open_offer(manifest, offer)->schedule(1).traffic().total(), 310000);
}

TEST(LweParams, AShapePastTheFailureBoundIsRefused) {
  const v1::Manifest manifest = shaped(kMaxRows + 1, kDegree);
  const std::string proposal = Params(manifest, kDegree).serialize();
  EXPECT_THAT([&] { Params::parse(manifest, proposal); },
              fails(ErrorKind::kVerification, "may not decode"));
}

TEST(LweParams, TheSeedFollowsTheVersionAndTheShape) {
  v1::Manifest manifest = shaped(100, 100);
  const Digest seed = Params(manifest, kDegree).seed();
  EXPECT_NE(Params(manifest, 2 * kDegree).seed(), seed);
  manifest.set_version("other");
  EXPECT_NE(Params(manifest, kDegree).seed(), seed);
}

}  // namespace
}  // namespace blindfetch::lwe
