#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "layouts/batch/code.h"
#include "tests/support/batches.h"
#include "tests/support/databases.h"
#include "tests/support/errors.h"

namespace blindfetch::testing {
namespace {

using batch::buckets_for;
using batch::Code;
using batch::log2_failure_bound;
using batch::Place;

v1::Manifest coded(uint64_t slot_count, uint64_t keys, uint64_t buckets = 0) {
  v1::Manifest manifest = shaped(slot_count, 16);
  manifest.set_version(std::string(32, 'v'));
  manifest.mutable_batch()->set_keys(keys);
  manifest.mutable_batch()->set_buckets(buckets == 0 ? buckets_for(keys) : buckets);
  return manifest;
}

// Tries every choice of a bucket for each slot.
bool has_matching(std::span<const std::array<Place, 3>> slots, std::vector<bool>& taken) {
  if (slots.empty()) return true;
  for (const Place& place : slots[0]) {
    if (taken[place.bucket]) continue;
    taken[place.bucket] = true;
    const bool found = has_matching(slots.subspan(1), taken);
    taken[place.bucket] = false;
    if (found) return true;
  }
  return false;
}

void expect_matching(const Code& code, const std::vector<uint64_t>& slots,
                     const std::vector<Place>& places) {
  ASSERT_EQ(places.size(), slots.size());
  std::set<uint64_t> buckets;
  for (size_t i = 0; i < slots.size(); ++i) {
    EXPECT_EQ(code.slot_at(places[i]), slots[i]);
    buckets.insert(places[i].bucket);
  }
  EXPECT_EQ(buckets.size(), std::set(slots.begin(), slots.end()).size());
}

// The values come from a separate program that follows docs/how-it-works/protocol.md.
TEST(BatchCode, PlacesASlotAsSpecified) {
  EXPECT_EQ(Code(coded(1000000, 4, 66)).places(123456),
            (std::array{Place{20, 17318}, Place{27, 31357}, Place{51, 8169}}));
}

TEST(BatchCode, EachThirdHoldsEverySlotOnce) {
  for (const uint64_t keys : {2U, 4U, 100U}) {
    for (const uint64_t count : {1U, 2U, 21U, 22U, 23U, 1000U}) {
      const v1::Manifest manifest = coded(count, keys);
      const Code code(manifest);
      const uint64_t third = manifest.batch().buckets() / 3;
      uint64_t filled = 0;
      for (uint64_t bucket = 0; bucket < 3 * third; ++bucket) {
        const auto slots = code.slots_from({bucket, 0}, bucket_slots(manifest));
        for (uint64_t position = 0; position < slots.size(); ++position) {
          const std::optional<uint64_t> slot = slots[position];
          ASSERT_EQ(code.slot_at({bucket, position}), slot);
          if (!slot) continue;
          ASSERT_EQ(code.places(*slot).at(bucket / third), (Place{bucket, position}));
          ++filled;
        }
      }
      EXPECT_EQ(filled, 3 * count) << keys << " keys";
    }
  }
}

TEST(BatchCode, InvertsThePlacesOfTheLargestDatabase) {
  const uint64_t count = uint64_t{1} << 42U;
  const Code code(coded(count, 500));
  std::mt19937_64 random(1);
  for (uint64_t i = 0; i < 1000; ++i) {
    const uint64_t slot = i % 2 == 0 ? count - 1 - i : random() % count;
    for (const Place& place : code.places(slot)) ASSERT_EQ(code.slot_at(place), slot);
  }
}

TEST(BatchCode, RefusesWhatIsOutOfRange) {
  const Code code(coded(100, 4, 66));
  EXPECT_THROW(code.places(100), std::out_of_range);
  EXPECT_THROW(code.slot_at({66, 0}), std::out_of_range);
  EXPECT_THROW(code.slot_at({0, 5}), std::out_of_range);
  EXPECT_THROW(code.match(std::vector<uint64_t>(5)), std::invalid_argument);
}

TEST(BatchCode, RefusesAManifestWithAWeakOrImpossibleCode) {
  const auto expect_refusal = [](const v1::Manifest& manifest, const std::string& text) {
    EXPECT_THAT([&] { return Code(manifest); }, fails(ErrorKind::kVerification, text));
  };
  expect_refusal(shaped(100, 16), "no batch code");
  expect_refusal(coded(100, 256, 384), "too few for 256 keys");
  expect_refusal(coded(100, 4, 67), "67 buckets for 4 keys");
  expect_refusal(coded(100, 4, 3), "3 buckets for 4 keys");
  expect_refusal(coded(100, 1, 3), "3 buckets for 1 keys");
  expect_refusal(coded(100, kMaxBatchKeys + 1, kMaxBuckets), "for 4097 keys");
  expect_refusal(coded(100, 4, UINT64_MAX), "buckets for 4 keys");
  expect_refusal(coded(kMaxDatabaseBytes / 16, 4), "buckets are larger than the limit");
  v1::Manifest wide = coded(100, 4);
  wide.set_slots_per_lookup(2);
  expect_refusal(wide, "look-ups of one slot");
}

TEST(BatchCode, GivesABucketAManifestOfItsOwn) {
  v1::Manifest manifest = coded(100, 4, 66);
  const v1::Manifest bucket = bucket_manifest(manifest);
  v1::Manifest expected = shaped(5, 16);
  expected.set_version(bucket.version());
  EXPECT_EQ(bucket.SerializeAsString(), expected.SerializeAsString());
  EXPECT_NE(bucket.version(), manifest.version());
  manifest.set_version(std::string(32, 'w'));
  EXPECT_NE(bucket_manifest(manifest).version(), bucket.version());
}

TEST(BatchCode, MatchesFullBatchesAndRepeats) {
  std::mt19937_64 random(1);
  for (const uint64_t keys : {2U, 3U, 16U, 500U, 4096U}) {
    for (const uint64_t count : {keys, 1000000 * keys}) {
      const Code code(coded(count, keys));
      std::vector<uint64_t> slots(keys);
      for (uint64_t& slot : slots) slot = random() % count;
      expect_matching(code, slots, code.match(slots).value_or(std::vector<Place>()));
      std::iota(slots.begin(), slots.end(), 0);
      expect_matching(code, slots, code.match(slots).value_or(std::vector<Place>()));
      EXPECT_EQ(code.match({}), std::vector<Place>());
    }
  }
}

// The slots are drawn from those that lie in nine buckets, so that many sets have no matching.
TEST(BatchCode, MatchesExactlyWhenBruteForceDoes) {
  const v1::Manifest manifest = coded(1000000, 10);
  const uint64_t third = manifest.batch().buckets() / 3;
  const Code code(manifest);
  std::vector<uint64_t> crowded;
  for (uint64_t bucket = 0; bucket < 3; ++bucket) {
    for (const auto& slot : code.slots_from({bucket, 0}, bucket_slots(manifest))) {
      const auto is_early = [&](const Place& place) { return place.bucket % third < 3; };
      if (slot && std::ranges::all_of(code.places(*slot), is_early)) crowded.push_back(*slot);
    }
  }
  ASSERT_GE(crowded.size(), 20);
  std::mt19937_64 random(1);
  std::array<int, 2> outcomes{};
  for (size_t trial = 0; trial < 3000; ++trial) {
    std::ranges::shuffle(crowded, random);
    std::vector<uint64_t> slots = crowded;
    slots.resize(7 + (trial % 3));
    std::vector<std::array<Place, 3>> choices(slots.size());
    std::ranges::transform(slots, choices.begin(), std::bind_front(&Code::places, &code));
    std::vector<bool> taken(3 * third);
    const auto matched = code.match(slots);
    ASSERT_EQ(matched.has_value(), has_matching(choices, taken)) << "trial " << trial;
    if (matched) expect_matching(code, slots, *matched);
    ++outcomes.at(matched ? 1 : 0);
  }
  EXPECT_THAT(outcomes, ::testing::Each(::testing::Gt(100)));
}

TEST(BatchCode, FailsForFourSlotsThatShareTheirBuckets) {
  const v1::Manifest manifest = coded(10000, 4);
  const Code code(manifest);
  std::vector<uint64_t> slots = unmatchable_slots(manifest);
  ASSERT_EQ(slots.size(), 4);
  EXPECT_EQ(code.match(slots), std::nullopt);
  slots[2] = slots[3] = slots[0];
  expect_matching(code, slots, code.match(slots).value_or(std::vector<Place>()));
}

TEST(BatchBound, GivesTheFewestBucketsThatMeetIt) {
  EXPECT_EQ(buckets_for(2), 3);
  EXPECT_EQ(buckets_for(3), 3);
  // Four slots fail only by sharing a bucket in each third, which has probability b^-9.
  EXPECT_NEAR(log2_failure_bound(4, 66), -9 * std::log2(22), 1e-9);
  for (const uint64_t keys : {4U, 5U, 16U, 64U, 256U, 500U, 1000U, 4096U}) {
    const uint64_t buckets = buckets_for(keys);
    EXPECT_LT(log2_failure_bound(keys, buckets), -40.005) << keys;
    EXPECT_GT(log2_failure_bound(keys, buckets - 3), -40.015) << keys;
  }
}

// Returns the share of random permutations under which the first `keys` places have no matching.
// They fill whole buckets before they are permuted, which a network of few rounds would preserve.
double simulated_failures(uint64_t keys, uint64_t third, uint64_t positions, uint64_t trials) {
  uint64_t failures = 0;
  for (uint64_t trial = 0; trial < trials; ++trial) {
    std::vector<std::array<Place, 3>> choices(keys);
    for (uint64_t part = 0; part < 3; ++part) {
      std::vector<Place> places(keys);
      for (uint64_t i = 0; i < keys; ++i) places[i] = {i / positions, i % positions};
      const Digest key = sha256({bytes_of(std::array{trial, part})});
      batch::Permutation(key, third, positions).apply(places);
      for (uint64_t i = 0; i < keys; ++i) choices[i][part] = {(part * third) + places[i].bucket, 0};
    }
    std::vector<bool> taken(3 * third);
    failures += has_matching(choices, taken) ? 0 : 1;
  }
  return static_cast<double>(failures) / static_cast<double>(trials);
}

TEST(BatchBound, HoldsWhereFailuresCanBeCounted) {
  // For four keys in wide buckets the bound is exact: 78 failures here, with a deviation of 9.
  EXPECT_NEAR(simulated_failures(4, 2, 100000, 40000), std::exp2(log2_failure_bound(4, 6)), 0.0007);
  for (const auto& [keys, third] : {std::pair(5U, 2U), {7U, 3U}, {9U, 4U}}) {
    const double bound = std::exp2(log2_failure_bound(keys, 3 * third));
    ASSERT_LT(bound, 0.5);
    const double wide = simulated_failures(keys, third, 100000, 10000);
    EXPECT_GT(wide, 0) << keys;
    EXPECT_LT(wide, bound) << keys;
    EXPECT_LT(simulated_failures(keys, third, 5, 10000), bound) << keys;
  }
}

}  // namespace
}  // namespace blindfetch::testing
