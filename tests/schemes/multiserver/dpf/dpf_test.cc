// The keys of `dpf`, and what is particular to the scheme. The conformance suite has the rest.
#include <gmock/gmock.h>

#include <bit>

#include "base/text.h"
#include "blindfetch/v1/dpf.pb.h"
#include "kernels/cpu/cpu_device.h"
#include "kernels/table_aes.h"
#include "planner/offering.h"
#include "schemes/api/scheme_client.h"
#include "schemes/multiserver/dpf/keys.h"
#include "schemes/multiserver/dpf/params.h"
#include "tests/support/errors.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

using point_function::kLeafRows;
using point_function::kLeafWords;

TEST(Dpf, TheTableCipherIsAes) {
  // FIPS 197, appendix C.1.
  const auto block = [](const char* hex) {
    return load_le<point_function::Block>(from_hex(hex).value_or(Bytes(16)).data());
  };
  point_function::Block blocks[]{block("00112233445566778899aabbccddeeff")};
  host_table_aes()(block("000102030405060708090a0b0c0d0e0f"), blocks);
  EXPECT_EQ(to_hex(bytes_of(std::span(blocks[0].words))), "69c4e0d86a7b0430d8cdb78070b4c55a");
}

TEST(Dpf, TwoKeysSelectAlikeButForOneRow) {
  const std::unique_ptr<Device> device = make_cpu_device(2);
  for (const uint32_t levels : {0U, 1U, 2U, 7U, point_function::kMostLevels}) {
    const auto last = static_cast<uint32_t>((uint64_t{kLeafRows} << levels) - 1);
    for (const uint32_t row : {0U, 31U, 32U, last / 3, last / 2, (last / 2) + 1, last}) {
      const uint32_t leaves = std::min(1U << levels, 300U);
      const uint32_t first =
          std::min((row / kLeafRows) - std::min(row / kLeafRows, 150U), (1U << levels) - leaves);
      const auto keys = dpf::make_keys(levels, row);
      std::array<std::vector<uint32_t>, 2> selections;
      for (size_t party = 0; party < 2; ++party) {
        selections.at(party).resize(size_t{leaves} * kLeafWords);
        device->expand_points({1,
                               {keys.at(party).data(), 0},
                               levels,
                               first,
                               leaves,
                               {selections.at(party).data(), 0}});
      }
      selections[1].at((row / 32) - (first * kLeafWords)) ^= 1U << (row % 32);
      EXPECT_TRUE(selections[0] == selections[1]) << levels << " levels, row " << row;
    }
  }
}

// Each bit of a key, and the XOR of a level's two bits, is even for either row. The last would show
// the path if a correction were left out.
TEST(Dpf, OneKeyLooksTheSameWhateverTheRow) {
  constexpr uint32_t kLevels = 4;
  constexpr int kKeys = 2000;
  constexpr uint32_t kBits = point_function::kBitCorrections;
  for (const uint32_t row : {0U, (kLeafRows << kLevels) - 1}) {
    for (size_t party = 0; party < 2; ++party) {
      std::vector<int> ones(size_t{32} * (point_function::key_words(kLevels) + 1));
      for (int i = 0; i < kKeys; ++i) {
        Secret<uint32_t> key = dpf::make_keys(kLevels, row).at(party);
        key.push_back(key[kBits] ^ key[kBits + 1]);
        for (size_t bit = 0; bit < ones.size(); ++bit)
          ones[bit] += static_cast<int>((key[bit / 32] >> (bit % 32)) % 2);
      }
      for (size_t bit = 0; bit < ones.size(); ++bit) {
        const size_t word = bit / 32;
        const bool is_of_levels =
            word == kBits || word == kBits + 1 || word + 1 == ones.size() / 32;
        if (!is_of_levels || bit % 32 < kLevels) {
          EXPECT_NEAR(ones[bit], kKeys / 2.0, 170) << "bit " << bit;  // 7.6 deviations
        } else {
          EXPECT_EQ(ones[bit], party == 1 && bit % 32 == 31 && word != kBits + 1 ? kKeys : 0)
              << "bit " << bit;
        }
      }
    }
  }
}

TEST(Dpf, ALookUpInFourGibibytesMovesUnderTwoKilobytes) {
  for (const uint64_t slot_size : {256U, 264U}) {
    v1::Database database;
    database.set_name("database");
    *database.mutable_manifest() = shaped(uint64_t{1} << 24U, slot_size);
    const v1::Offer offer = server_scheme_named("dpf").offer(database.manifest());
    const auto client = open_offer(database.manifest(), offer, ThreatModel::among(2));
    EXPECT_LT(get_traffic(*client, open_message(database, offer), 1).total(), 2000);
    EXPECT_LE(client->estimate(1).resident_bytes, database_bytes(database.manifest()) / 4 * 5);
  }
}

TEST(Dpf, WhatDoesNotSuitItIsRefused) {
  const v1::Manifest manifest = shaped(uint64_t{1} << 32U, 64);
  v1::Offer offer = server_scheme_named("dpf").offer(manifest);
  EXPECT_LE(dpf::Params::parse(manifest, offer.parameters()).levels(), point_function::kMostLevels);
  EXPECT_THAT([&] { open_offer(manifest, offer, ThreatModel::among(3, 1)); },
              fails(ErrorKind::kInput, "two parties"));
  EXPECT_THAT([&] { server_scheme_named("dpf").offer(manifest, {.security = 192}); },
              fails(ErrorKind::kInput, "128-bit"));
  for (const uint64_t slots : {uint64_t{0}, uint64_t{1}, UINT64_MAX}) {
    v1::DpfParameters parameters;
    parameters.set_slots_per_row(slots);
    offer.set_parameters(parameters.SerializeAsString());
    EXPECT_THAT([&] { open_offer(manifest, offer, ThreatModel::among(2)); },
                fails(ErrorKind::kVerification, "row"));
  }
}

TEST(Dpf, ItIsWhatTwoPartiesOffer) {
  const auto offered = [](const SchemeOptions& options, uint64_t memory) {
    std::vector<std::string_view> names;
    for (const ServerScheme& scheme :
         choose_offering({.options = options}, shaped(kGiB / 256, 256), {memory}).schemes)
      names.push_back(scheme.name);
    return names;
  };
  using ::testing::ElementsAre;
  SchemeOptions options{.party = 1, .parties = 2};
  EXPECT_THAT(offered(options, 4 * kGiB), ElementsAre("dpf", "goldberg"));
  EXPECT_THAT(offered(options, 3 * kGiB), ElementsAre("dpf"));
  options.security = 256;
  EXPECT_THAT(offered(options, 3 * kGiB), ElementsAre("goldberg"));
  EXPECT_THAT(offered({.party = 1, .parties = 3}, 4 * kGiB), ElementsAre("goldberg"));
}

}  // namespace
}  // namespace blindfetch::testing
