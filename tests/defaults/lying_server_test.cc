// What a server spoils or describes, it cannot make one key end differently from the others.
#include <grpcpp/grpcpp.h>

#include <set>

#include "base/text.h"
#include "blindfetch/v1/pir.grpc.pb.h"
#include "client/core/password.h"
#include "server/network_server.h"
#include "tests/defaults/fixture.h"
#include "tests/support/forgery.h"
#include "tests/support/local_server.h"
#include "tests/support/logs.h"

namespace blindfetch::testing {
namespace {

using Outcome = std::pair<int, std::string>;

class LyingServer : public Defaults {
 protected:
  // The distinct exit codes and messages that the keys get, from a server of the forged database.
  static std::set<Outcome> outcomes(const std::function<void(File&)>& forge,
                                    const std::vector<std::string>& keys) {
    File file = File::temporary();
    forge(file);
    LocalServer server;
    server.publish(std::make_shared<const Database>(std::move(file)), {"trivial"});
    NetworkServer service({"127.0.0.1", 0}, server.registry);
    service.start_serving();
    std::set<Outcome> all;
    for (const std::string& key : keys) {
      const Finished finished = run(
          {"blindfetch", "get", key, "-o", "/dev/null", "--server", service.address().to_string()});
      all.emplace(finished.code, finished.err);
    }
    return all;
  }

  static void expect_all_refused(const std::set<Outcome>& all) {
    EXPECT_THAT(all, ::testing::ElementsAre(::testing::Pair(4, HasSubstr("not "))));
  }

  static void expect_no_slot_singles_a_key_out(const Database& honest,
                                               const std::vector<std::string>& keys,
                                               const std::function<void(ByteSpan)>& spoil) {
    const uint64_t slots = honest.manifest().slot_count();
    ASSERT_GT(slots, 3);
    for (const uint64_t slot : {uint64_t{0}, slots / 2, slots - 1}) {
      SCOPED_TRACE(slot);
      expect_all_refused(
          outcomes([&](File& to) { write_with_damaged_slot(honest, slot, to); }, keys));
      if (!spoil) continue;
      expect_all_refused(
          outcomes([&](File& to) { write_forged(honest, slot, spoil, [](auto&) {}, to); }, keys));
    }
  }

  static void fill(ByteSpan contents) { std::ranges::fill(contents, 0xFF); }
};

TEST_F(LyingServer, ASpoiledSlotOfATableFailsEveryKey) {
  const auto table = testing::build("t.csv", numbered_csv(72), {.slot_size = 256});
  expect_no_slot_singles_a_key_out(*table, lines_of(numbered_keys(6) + "absent"), fill);
  const auto forged = [&](const std::function<void(ByteSpan)>& spoil) {
    return outcomes([&](File& to) { write_forged(*table, 2, spoil, [](auto&) {}, to); },
                    lines_of(numbered_keys(12)));
  };
  // A cell that is not text, and a header that only those who start at that slot would read.
  expect_all_refused(
      forged([](ByteSpan contents) { contents[text_of(contents).find("value")] = 0xFF; }));
  expect_all_refused(forged([](ByteSpan contents) { ++contents[0]; }));
}

TEST_F(LyingServer, ASpoiledSlotOfAnyOtherLayoutFailsEveryKey) {
  std::string hashes;
  for (size_t i = 0; i < 100; ++i) hashes += hash_password(concat(i), "sha1") + ":1\n";
  expect_no_slot_singles_a_key_out(
      *testing::build("p.txt", hashes, {.slot_size = 128}),
      {hashes.substr(0, 40), hashes.substr(43, 40), std::string(40, '0')}, fill);
  expect_no_slot_singles_a_key_out(*build_log(numbered_leaves(60)),
                                   {"0", "59", std::string(64, '0')}, fill);
  expect_no_slot_singles_a_key_out(*build_array(random_bytes(3000), 300), {"0", "5", "9"}, nullptr);
  const std::string page(300, 'x');
  expect_no_slot_singles_a_key_out(
      *build_files({{"a", page}, {"b", page}, {"c", page}, {"d", page}}), {"a", "d", "absent"},
      nullptr);
}

TEST_F(LyingServer, ALongColumnNameCannotMakeOneKeyTooLargeToAnswer) {
  std::string text = numbered_csv(5);
  for (size_t i = 0; i < 1000; ++i) text += "many,\n";
  const auto table = testing::build("t.csv", text);
  const auto rename = [](v1::Manifest& manifest) {
    manifest.mutable_table()->set_columns(1, std::string(300 * kKiB, 'c'));
  };
  expect_all_refused(
      outcomes([&](File& to) { write_forged(*table, 0, [](ByteSpan) {}, rename, to); },
               {"many", "key1", "absent"}));
  // No honest build gives such a table.
  expect_error(build("t.csv", "key," + std::string(300 * kKiB, 'c') + text.substr(9)), 2,
               "shorten");
}

TEST_F(LyingServer, AnAnswerThatFillsTheDiskInvitesNoRetry) {
  const Served served({folder_.write("t.csv", "key,value\nlong," + std::string(100000, 'x')),
                       "--scheme", "trivial"});
  const std::string get =
      "ulimit -f 8 && trap '' XFSZ && blindfetch get long --server " + served.address;
  expect_error(shell(get + " -o out"), 4, "do not retry");
  expect_error(shell(get + " > out"), 4, "do not retry");
  expect_error(shell(get + " > /dev/full"), 3, "No space");
}

TEST_F(LyingServer, AHugeDownloadIsRefusedBeforeItStarts) {
  struct Huge final : v1::Pir::Service {
    grpc::Status Describe(grpc::ServerContext*, const v1::DescribeRequest*,
                          v1::DescribeResponse* response) override {
      LocalServer honest;
      honest.publish(build_array(random_bytes(256), 256), {"trivial"});
      *response = honest.describe({});
      v1::Manifest& manifest = *response->mutable_databases(0)->mutable_manifest();
      manifest.set_slot_count(32 * kMiB);
      manifest.set_record_count(32 * kMiB);
      return grpc::Status::OK;
    }
  } service;
  int port = 0;
  grpc::ServerBuilder builder;
  builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port);
  const auto server = builder.RegisterService(&service).BuildAndStart();
  const Command get{"blindfetch", "get", "0", "--server", concat("127.0.0.1:", port)};
  expect_error(run(get), 2, "--max-download");
  // It has no Fetch.
  expect_error(run(get + Command{"--max-download", "9GiB"}), 3, "no answer");
}

}  // namespace
}  // namespace blindfetch::testing
