// Real servers as parties, some of which are killed, stopped, out of date or lying.
#include <gtest/gtest.h>

#include <csignal>
#include <deque>
#include <nlohmann/json.hpp>
#include <thread>

#include "host/storage/file_format.h"
#include "tests/cli/expect.h"
#include "tests/support/databases.h"

namespace blindfetch::testing {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;

constexpr const char* kFirstRecord = "key:   key2345\nvalue: value2345\n";

class PartyPrograms : public ::testing::Test {
 protected:
  std::string built(const std::string& name, size_t rows) {
    const std::string path = folder_ / name;
    run({"blindfetch-server", "build", folder_.write("in.csv", numbered_csv(rows)), "-o", path});
    return path;
  }

  // The same manifest over other slots, with checksums that fit them.
  std::string forged(uint64_t seed) {
    using file_format::kBlockBytes;
    std::string file = read_file(honest_);
    const ByteSpan bytes = writable_bytes_of(file);
    const auto header = file_format::Header::decode(bytes.first(kBlockBytes), "");
    file.replace(kBlockBytes, header.data_bytes, random_bytes(header.data_bytes, seed));
    for (uint64_t block = 0; block < header.blocks(); ++block) {
      const ByteView data = bytes.subspan(file_format::Header::block_offset(block), kBlockBytes);
      store_le(&bytes[header.checksum_offset(block)], file_format::checksum(data, block));
    }
    return folder_.write(concat("forged", seed, ".bfdb"), file);
  }

  void start(const std::vector<std::string>& paths, const Command& options = {}) {
    for (const std::string& path : paths) {
      Command words{path, "--threads", "1", "--party",
                    concat(parties_.size() + 1, '/', paths.size())};
      words.insert(words.end(), options.begin(), options.end());
      parties_.emplace_back(words);
    }
  }

  Finished client(Command words) const {
    words.insert(words.begin(), "blindfetch");
    for (const Served& party : parties_) words.insert(words.end(), {"--server", party.address});
    return run(words);
  }

  void kill(size_t party) {
    parties_[party].process.signal(SIGKILL);
    parties_[party].process.wait();
  }

  Folder folder_;
  std::string honest_ = built("honest.bfdb", 5000);
  std::deque<Served> parties_;
};

TEST_F(PartyPrograms, TwoServeAndInfoGivesTheirTraffic) {
  start({honest_, honest_});
  const Finished got = client({"get", "key2345", "--stats"});
  EXPECT_EQ(got.out, kFirstRecord);
  const json stats = json::parse(got.err);
  const json database = json::parse(parties_[1].client({"info", "--json"}).out)["databases"][0];
  EXPECT_EQ(database["party"], 2);
  for (const char* name : {"scheme", "bytes_up", "bytes_down"}) {
    EXPECT_EQ(stats[name], database["schemes"][0][name]);
  }
  EXPECT_EQ(std::ranges::count(client({"info", "--json"}).out, '\n'), 2);
  EXPECT_EQ(client({"get", "absent"}).code, 1);
  expect_error(parties_[0].client({"get", "key1"}), 2, "repeat --server");
  expect_error(client({"get", "key1", "--threshold", "2"}), 2, "2 are named");
  kill(0);
  expect_error(client({"get", "key1"}), 3, "cannot connect to " + parties_[0].address);
  EXPECT_EQ(client({"info"}).code, 3);
}

TEST_F(PartyPrograms, ALookupOutlivesEveryKindOfFaultAtOnce) {
  start({forged(1), honest_, honest_, built("older.bfdb", 4000), honest_, forged(2), honest_,
         honest_});
  kill(1);
  parties_[4].process.signal(SIGSTOP);
  const Finished got = client({"get", "key2345", "--threshold", "1", "--wait", "3", "--stats"});
  EXPECT_EQ(got.code, 0);
  EXPECT_EQ(got.out, kFirstRecord);
  const json stats = json::parse(got.err);
  EXPECT_EQ(stats["liars"], json::array({parties_[0].address, parties_[5].address}));
  ASSERT_EQ(stats["left_out"].size(), 3);
  EXPECT_THAT(stats["left_out"][0]["reason"], HasSubstr("cannot connect"));
  EXPECT_THAT(stats["left_out"][1]["reason"], HasSubstr("another version"));
  EXPECT_THAT(stats["left_out"][2]["reason"], HasSubstr("behind the others"));
}

TEST_F(PartyPrograms, ColludingLiarsAreNamedWithinTheBoundAndFailPastIt) {
  const std::string lie = forged(1);
  start({honest_, lie, honest_, honest_, lie, honest_});
  const Command get{"get", "key2345", "--threshold", "1", "--wait", "60"};
  const Finished got = client(get);
  EXPECT_EQ(got.out, kFirstRecord);
  EXPECT_EQ(std::ranges::count(got.err, '\n'), 2);
  for (const size_t liar : {1U, 4U}) {
    EXPECT_THAT(got.err, HasSubstr(parties_[liar].address + " gave wrong replies"));
  }
  kill(0);
  kill(2);
  expect_error(client(get), 4, "do not retry");
}

TEST_F(PartyPrograms, OneThatIsKilledAmongManyLookupsLosesNone) {
  start({honest_, honest_, honest_});
  std::string keys;
  for (size_t i = 0; i < 20000; ++i) keys += concat("key", i % 5000, '\n');
  Command words{"blindfetch", "get", "--keys-from", "-", "--json", "--threshold", "1"};
  for (const Served& party : parties_) words.insert(words.end(), {"--server", party.address});
  Process getting(words, keys);
  std::this_thread::sleep_for(std::chrono::milliseconds(150));
  kill(0);
  const Finished got = getting.wait();
  EXPECT_EQ(got.code, 0) << got.err;
  EXPECT_EQ(std::ranges::count(got.out, '\n'), 20000);
}

TEST_F(PartyPrograms, NoShareGoesTwiceToOneAddressOrInPlaintextToAnotherMachine) {
  start({honest_, honest_});
  const std::string port = parties_[0].address.substr(parties_[0].address.rfind(':'));
  for (const std::string host : {"127.0.0.1", "LOCALHOST", "[::ffff:127.0.0.1]"}) {
    expect_error(client({"get", "key1", "--allow-plaintext", "--server", host + port}), 2, "twice");
  }
  // By its text this is not loopback, though it leads only to the first party.
  const Finished far = run(
      {"blindfetch", "get", "key1", "--server", "0.0.0.0" + port, "--server", parties_[1].address});
  expect_error(far, 3, "--allow-plaintext");
}

TEST_F(PartyPrograms, ServeRefusesAPartyThatCannotBe) {
  for (const char* party : {"0/2", "3/2", "1/1", "2", "1/65", "a/b", "1/2/3", ""}) {
    expect_error(run({"blindfetch-server", "serve", honest_, "--party", party}), 2, "--party");
  }
  expect_error(run({"blindfetch-server", "serve", honest_, "--party", "1/2", "--scheme", "lwe"}), 2,
               "applies to dpf, goldberg");
}

TEST_F(PartyPrograms, ThreeServeTheXorSchemesAndHybrid) {
  start({honest_, honest_, honest_}, {"--scheme", "cip,hybrid,raid,chor"});
  const json info = json::parse(parties_[0].client({"info", "--json"}).out);
  ASSERT_EQ(info["databases"][0]["schemes"].size(), 4);
  for (const json& offer : info["databases"][0]["schemes"]) {
    const Finished got = client({"get", "key2345", "--stats", "--scheme", offer["scheme"]});
    EXPECT_EQ(got.out, kFirstRecord);
    EXPECT_EQ(json::parse(got.err)["bytes_up"], offer["bytes_up"]);
    EXPECT_EQ(json::parse(got.err)["bytes_down"], offer["bytes_down"]);
  }
  EXPECT_THAT(read_file(concat("/proc/", parties_[0].process.id(), "/limits")),
              ::testing::ContainsRegex("core file size +0 +0"));
  kill(1);
  expect_error(client({"get", "key1"}), 3, "it takes 3");
  parties_[0].process.signal(SIGTERM);
  EXPECT_EQ(parties_[0].process.wait().code, 0);
}

TEST_F(PartyPrograms, SmallBlocksTakeTheUsersConsent) {
  start({honest_, honest_}, {"--scheme", "hybrid", "--block-size", "16KiB"});
  expect_error(client({"get", "key2345"}), 2, "pass --cover");
  EXPECT_EQ(client({"get", "key2345", "--cover", "8KiB"}).out, kFirstRecord);
}

TEST_F(PartyPrograms, OptionsOfTheXorSchemesAreChecked) {
  const auto refused = [&](Command words, const char* reason) {
    words.insert(words.begin(), {"blindfetch-server", "serve", honest_, "--listen", "127.0.0.1:0"});
    expect_error(run(words), 2, reason);
  };
  refused({"--scheme", "cip"}, "--party I/N");
  refused({"--scheme", "raid", "--party", "1/3", "--chunks", "4"}, "from 2 to the 3 parties");
  refused({"--scheme", "cip", "--party", "1/2", "--security", "192"}, "128-bit");
  refused({"--party", "1/2", "--pool", "8"}, "--pool applies to cip");
  refused({"--scheme", "hybrid", "--outer", "goldberg", "--chunks", "2"},
          "--chunks applies to cip and raid");
  refused({"--scheme", "cip", "--party", "1/2", "--inner", "xpir"}, "applies to hybrid");
}

}  // namespace
}  // namespace blindfetch::testing
