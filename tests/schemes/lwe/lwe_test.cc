// What `lwe` promises beyond the conformance suite: its secrets and its parameters.
#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "blindfetch/v1/lwe.pb.h"
#include "kernels/cpu/cpu_device.h"
#include "planner/candidates.h"
#include "planner/offering.h"
#include "schemes/api/scheme_client.h"
#include "schemes/lwe/choose.h"
#include "schemes/lwe/evaluator.h"
#include "schemes/lwe/query.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/local_server.h"

namespace blindfetch::lwe {
namespace {

using namespace blindfetch::testing;

constexpr size_t kRows = 8192;

std::array<uint64_t, 1> only(uint64_t row) { return {row}; }

// Under one secret, the difference of two queries would be small but for the wanted rows.
TEST(LweQuery, TwoForOneRowShareNoSecret) {
  const Params params(shaped(kRows, kDegree), {kDegree});
  const QueryGenerator maker(params);
  Bytes message;
  const QuerySecret first = maker.ask(only(5), 0, message);
  const QuerySecret second = maker.ask(only(5), 0, message);
  EXPECT_NE(first.factor, second.factor);

  std::vector<uint32_t> words(2 * kRows);
  make_cpu_device(1)->unpack(params.selection_fields(2, 1), {words.data(), kRows},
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
  const Params params = choose_params(database->manifest());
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
  const Params params(shaped(1, kDegree), {kDegree});
  Bytes message;
  QuerySecret secret = QueryGenerator(params).ask(only(0), 0, message);
  const auto cpu = make_cpu_device(1);
  const RingView view = ring().view();
  std::vector<uint32_t> keys(2 * kPolyWords);
  cpu->unpack(key_fields(1), {keys.data(), 0}, {message.data(), 0});
  std::vector<uint32_t> masks = key_polynomials(params, kPolyWords);
  const Polys products = Polys::list(masks.data(), 2, kPolyWords);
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
  const Params params(shaped(1, kDegree), {kDegree});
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
      {[](auto& p) { p.set_levels(1); }, "levels"},
      {[](auto& p) { p.set_levels(UINT32_MAX); }, "levels"},
      {[](auto& p) { p.set_overlap(p.overlap() + kDegree); }, "overlap"},
      {[](auto& p) { p.set_overlap(UINT64_MAX); }, "overlap"},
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

uint64_t lookup_traffic(const v1::Manifest& manifest, const Preferences& preferences) {
  const Offering offering = choose_offering({.preferences = preferences}, manifest, {1024 * kGiB});
  EXPECT_EQ(offering.schemes[0].name, "lwe");
  v1::Database database;
  *database.mutable_manifest() = manifest;
  database.mutable_manifest()->set_version(std::string(32, 'v'));
  return Candidate(database, offering.schemes[0].offer(manifest, offering.options), {}, 1)
      .traffic.total();
}

TEST(LweParams, SmallRecordsMoveFewBytesAndFewerOnASlowUplink) {
  for (const auto [gibibytes, usual, slow] :
       {std::array<uint64_t, 3>{1, 200000, 165000}, {4, 235000, 200000}, {32, 290000, 255000}}) {
    const v1::Manifest manifest = shaped(gibibytes * kGiB / 256, 256 + kSlotCheckBytes);
    RecordProperty(
        concat("bytes_in_", gibibytes, "_gib"),
        concat(lookup_traffic(manifest, {}), ' ', lookup_traffic(manifest, {.up = 1e6 / 8})));
    EXPECT_LE(lookup_traffic(manifest, {}), usual) << gibibytes;
    EXPECT_LE(lookup_traffic(manifest, {.up = 1e6 / 8}), slow) << gibibytes;
    EXPECT_LT(choose_params(manifest).resident_bytes(), database_bytes(manifest) / 100 * 135);
  }
}

TEST(LweParams, ATablesLookupIsOneQuery) {
  for (const uint64_t slot_size : {256U, 1000U, 2048U, 4096U}) {
    // Two slots of 4 KiB take four groups, whose packing rows a small table has no room for.
    for (uint64_t bytes = slot_size < 4096 ? 64 * kKiB : 256 * kMiB; bytes < 64 * kGiB;
         bytes *= 8) {
      v1::Manifest manifest = shaped(bytes / slot_size, slot_size);
      manifest.set_slots_per_lookup(2);
      EXPECT_EQ(choose_params(manifest).rows_per_lookup(), 1) << slot_size << ' ' << bytes;
    }
  }
}

TEST(LweParams, TheShapeNarrowsWhereThatKeepsItInMemory) {
  const v1::Manifest manifest = shaped(60 * kGiB / 256, 256);
  const auto resident = [&](const Capacity& capacity) {
    return choose_params(manifest, choose_offering({}, manifest, capacity).options)
        .resident_bytes();
  };
  EXPECT_GT(resident({1024 * kGiB}), 75 * kGiB);
  EXPECT_LT(resident({1024 * kGiB, 77 * kGiB}), 70 * kGiB);
  EXPECT_LT(resident({77 * kGiB}), 70 * kGiB);
  EXPECT_EQ(resident({16 * kGiB}), resident({1024 * kGiB}));
}

TEST(LweParams, AShapePastTheFailureBoundIsRefused) {
  const v1::Manifest manifest = shaped(kMaxRows + 1, kDegree);
  const std::string proposal = Params(manifest, {kDegree}).serialize();
  EXPECT_THAT([&] { Params::parse(manifest, proposal); },
              fails(ErrorKind::kVerification, "may not decode"));
}

TEST(LweParams, TheSeedFollowsTheVersionAndTheShape) {
  v1::Manifest manifest = shaped(100, 100);
  const Digest seed = Params(manifest, {kDegree}).seed();
  EXPECT_NE(Params(manifest, {2 * kDegree}).seed(), seed);
  manifest.set_version("other");
  EXPECT_NE(Params(manifest, {kDegree}).seed(), seed);
}

// One secret meets them all.
TEST(LweParams, NoPublicPolynomialRepeats) {
  std::set<std::vector<uint32_t>> seen;
  const auto expect_new = [&](const std::vector<uint32_t>& polys) {
    ASSERT_FALSE(polys.empty());
    for (auto poly = polys.begin(); poly != polys.end(); poly += kPolyWords) {
      EXPECT_TRUE(seen.emplace(poly, poly + kPolyWords).second);
    }
  };
  const Params buckets(shaped(5000, 64), {64}, 12);
  for (uint64_t bucket = 0; bucket < 12; ++bucket) {
    expect_new(row_polynomials(buckets, bucket, kPolyWords));
  }
  expect_new(key_polynomials(buckets, kPolyWords));
  const Params levels(shaped(kRows * 64, kDegree), {64 * kDegree, 0, 6});
  expect_new(row_polynomials(levels, 0, kPolyWords));
  expect_new(key_polynomials(levels, kPolyWords));
  expect_new(level_polynomials(levels, kPolyWords));
  EXPECT_EQ(seen.size(), (12 * 3) + 2 + 4 + 2 + 12);
}

}  // namespace
}  // namespace blindfetch::lwe
