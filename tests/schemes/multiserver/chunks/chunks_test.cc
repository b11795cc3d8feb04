// The XOR schemes among any number of parties: what each party sees, and what a client refuses.
#include <gtest/gtest.h>

#include "base/text.h"
#include "blindfetch/v1/chunks.pb.h"
#include "kernels/cpu/cpu_device.h"
#include "kernels/cpu/dispatch.h"
#include "kernels/reference/reference_device.h"
#include "schemes/multiserver/chunks/client.h"
#include "schemes/multiserver/chunks/params.h"
#include "schemes/multiserver/raid/params.h"
#include "schemes/multiserver/rows/shape.h"
#include "tests/support/errors.h"
#include "tests/support/local_parties.h"

namespace blindfetch::testing {
namespace {

Bytes key_stream(Device& device, ByteView key, uint32_t nonce, size_t blocks) {
  std::vector<uint32_t> words(8);
  std::ranges::copy(key, writable_bytes_of(words).begin());
  std::vector<uint32_t> stream(16 * blocks);
  device.expand_keys({1, {words.data(), 8}, nonce, blocks, {stream.data(), 0}});
  return {bytes_of(stream).begin(), bytes_of(stream).end()};
}

// RFC 8439, appendix A.1, vectors 1 to 4. The kernel suite ties every device to the reference.
TEST(Seeds, TheCipherGivesThePublishedKeyStreams) {
  const auto block = [](size_t at, uint8_t byte, size_t counter) {
    Bytes key(32);
    key[at] = byte;
    return to_hex(ByteView(key_stream(*make_reference_device(), key, 0, counter + 1)).last(64));
  };
  EXPECT_EQ(block(0, 0, 0),
            "76b8e0ada0f13d90405d6ae55386bd28bdd219b8a08ded1aa836efcc8b770dc7"
            "da41597c5157488d7724e03fb8d84a376a43b8f41518a11cc387b669b2ee6586");
  EXPECT_EQ(block(0, 0, 1),
            "9f07e7be5551387a98ba977c732d080dcb0f29a048e3656912c6533e32ee7aed"
            "29b721769ce64e43d57133b074d839d531ed1f28510afb45ace10a1f4b794d6f");
  EXPECT_EQ(block(31, 1, 1),
            "3aeb5224ecf849929b9d828db1ced4dd832025e8018b8160b82284f3c949aa5a"
            "8eca00bbb4a73bdad192b5c42f73f2fd4e273644c8b36125a64addeb006c13a0");
  EXPECT_EQ(block(1, 0xFF, 2),
            "72d54dfbf12ec44b362692df94137f328fea8da73990265ec1bbbea1ae9af0ca"
            "13b25aa26cb4a648cb9b9d1be65b2c0924a66c54d545ec1b7374f4872e99f096");
}

TEST(Seeds, TheClientExpandsThemAsTheDeviceDoes) {
  const std::string seed = random_bytes(chunks::kSeedBytes);
  Bytes key(chunks::kKeyBytes);
  chunks::write_key(bytes_of(seed), key);
  for (const uint32_t chunk : {0U, 1U, 63U}) {
    Bytes selection(size_t{64} * 37);
    chunks::add_expansion(bytes_of(seed), chunk, selection);
    for (const std::string& isa : cpu::supported_isas()) {
      EXPECT_EQ(key_stream(*make_cpu_device(1, isa), key, chunk, 37), selection);
    }
  }
}

TEST(Chunks, AUnitVectorHasOneBitInOneChunk) {
  v1::Manifest manifest;
  manifest.set_slot_size(64);
  manifest.set_slot_count(100);
  manifest.set_slots_per_lookup(1);
  const auto params =
      chunks::Params::choose(raid::kVariant, manifest,
                             {.party = 1, .parties = 3, .given = {{rows::kSlotsPerRowOption, 1}}});
  for (uint32_t turn = 0; turn < 300; ++turn) {
    const uint32_t row = turn / 3;
    Bytes selection(params.selection_bytes());
    Bytes expected = selection;
    if (row / 34 == turn % 3) expected[row % 34 / 8] = static_cast<uint8_t>(1U << (row % 34 % 8));
    chunks::add_unit(params, turn % 3, row, selection);
    EXPECT_EQ(selection, expected) << turn;
  }
}

class XorSchemes : public ::testing::TestWithParam<const char*>, protected LocalParties {
 protected:
  void start(size_t count, const SchemeOptions& offered = {}) {
    LocalParties::start(count, {GetParam()}, offered);
  }
};

class CutSchemes : public XorSchemes {};

TEST_P(XorSchemes, AnyNumberOfPartiesInAnyOrder) {
  for (const size_t count : {2U, 3U, 7U}) {
    start(count);
    EXPECT_EQ(expect_right(150).scheme, GetParam());
    std::swap(connections.front(), connections.back());
    expect_right();
  }
}

TEST_P(XorSchemes, ChunksMayBeEmpty) {
  database = build("t.csv", numbered_csv(1));
  start(5);
  expect_right(1);
}

// With one key asked again and again, each bit that a party is sent is set about half the time.
TEST_P(XorSchemes, APartySeesFairCoins) {
  start(2);
  const v1::Database described = servers[0].describe({}).databases(0);
  v1::ChunkParameters cut;
  ASSERT_TRUE(cut.ParseFromString(described.offers(0).parameters()));
  const uint64_t rows = divide_up(described.manifest().slot_count(), cut.slots_per_row());
  const size_t size = divide_up(divide_up(rows, cut.chunks()), 8) +
                      (described.offers(0).scheme() == "raid" ? 16 : 0);
  std::array<std::string, 2> seen;
  for (size_t party = 0; party < 2; ++party) {
    servers[party].on_request = [&, party](const v1::Frame& frame) {
      if (frame.kind() == v1::KIND_QUERY) seen[party] += frame.data();
    };
  }
  get(connections, std::vector<std::string>(1000, "key7"), options);
  for (const std::string& all : seen) {
    ASSERT_GE(all.size(), 1000 * size);
    for (size_t bit = 0; bit < 8 * size; ++bit) {
      int ones = 0;
      for (size_t i = 0; i < 1000; ++i)
        ones += (bytes_of(all)[(i * size) + (bit / 8)] >> (bit % 8)) % 2;
      EXPECT_NEAR(ones, 500, 125) << bit;  // eight deviations
    }
  }
}

TEST_P(XorSchemes, EveryPartyIsNeededAndALiarIsCaught) {
  start(3);
  lie(1, 1);
  EXPECT_THAT([&] { expect_right(); }, fails(ErrorKind::kVerification, "not retry"));
  fail_streams(1);
  EXPECT_THAT([&] { expect_right(); }, fails(ErrorKind::kUnavailable, "it takes 3: [1: gone]"));
  options.ramp = 2;
  EXPECT_THAT([&] { expect_right(); }, fails(ErrorKind::kInput, "no --ramp"));
}

TEST_P(XorSchemes, FewerBytesNeverCostRobustness) {
  LocalParties::start(2, {"goldberg", GetParam()});
  EXPECT_EQ(expect_right().scheme, GetParam());
  LocalParties::start(3, {"goldberg", GetParam()});
  EXPECT_EQ(expect_right().scheme, GetParam());
  options.threshold = 1;
  EXPECT_EQ(expect_right().scheme, "goldberg");
}

TEST_P(CutSchemes, FewerChunksTakeLessMemoryAndTheUsersConsent) {
  start(4);
  const uint64_t all = servers[0].batcher.placement().ram;
  start(4, {.given = {{chunks::kChunksOption, 2}}});
  EXPECT_LT(servers[0].batcher.placement().ram, all * 6 / 10);
  EXPECT_THAT([&] { expect_right(); }, fails(ErrorKind::kNotFound, "pass --threshold 1"));
  options.threshold = 2;
  EXPECT_THAT([&] { expect_right(); }, fails(ErrorKind::kNotFound, "2 of the 4 parties"));
  options.threshold = 1;
  expect_right(100);
  start(4, {.given = {{chunks::kChunksOption, 3}}});
  expect_right(100);
}

TEST_P(CutSchemes, NothingIsSentUnderABadCut) {
  start(3);
  for (LocalServer& server : servers) server.on_request = [](v1::Frame&) { ADD_FAILURE(); };
  const auto refuses = [&](uint32_t chunks, uint32_t held, ErrorKind kind, const char* reason) {
    for (LocalServer& server : servers) {
      server.on_describe = [=](v1::DescribeResponse& description) {
        change_parameters<v1::ChunkParameters>(description, [=](v1::ChunkParameters& cut) {
          cut.set_chunks(chunks);
          cut.set_held(held);
        });
      };
    }
    EXPECT_THAT([&] { expect_right(); }, fails(kind, reason));
  };
  refuses(3, 1, ErrorKind::kVerification, "cannot hold 1 of 3");
  refuses(3, 4, ErrorKind::kVerification, "cannot hold 4 of 3");
  refuses(0, 0, ErrorKind::kVerification, "cannot hold");
  refuses(2, 2, ErrorKind::kInput, "served by 2 parties");
  refuses(4, 4, ErrorKind::kInput, "served by 4 parties");

  for (LocalServer& server : servers) server.on_describe = nullptr;
  for (const uint32_t number : {0U, 4U, 1U}) {
    servers[2].on_describe = [=](v1::DescribeResponse& description) {
      description.mutable_databases(0)->set_party(number);
    };
    EXPECT_THAT([&] { expect_right(); },
                number < 2 ? fails(ErrorKind::kInput, number == 1 ? "name each once" : "--party")
                           : fails(ErrorKind::kVerification, "not 1 to 3"));
  }
}

INSTANTIATE_TEST_SUITE_P(, XorSchemes, ::testing::Values("cip", "raid", "chor"));
INSTANTIATE_TEST_SUITE_P(, CutSchemes, ::testing::Values("cip", "raid"));

}  // namespace
}  // namespace blindfetch::testing
