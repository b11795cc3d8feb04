// The installed header's Client, against real servers.
#include <gmock/gmock.h>

#include <future>
#include <thread>

#include "base/text.h"
#include "client/include/blindfetch/client.h"
#include "tests/support/certificates.h"
#include "tests/support/local_server.h"
#include "tests/support/logs.h"
#include "tests/support/programs.h"

namespace blindfetch::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

auto throws_kind(ClientError::Kind kind) {
  return ::testing::Throws<ClientError>(::testing::Property(&ClientError::kind, kind));
}

class KeptClient : public ::testing::Test {
 protected:
  static std::string value_of(const Client& client, const std::string& key) {
    return client.get(key).records.at(0).at("value");
  }

  Folder folder_;
  ScopedCacheHome cache_home_{folder_ / "cache"};
  std::string table_ = folder_.write("t.csv", numbered_csv(50));
};

TEST_F(KeptClient, ManyLookUpsTakeOneConnectionAndOneDescription) {
  const std::string metrics = free_address();
  const Served served({table_, "--scheme", "lwe", "--metrics", metrics});
  const auto page = [&] { return http_get("http://" + metrics + "/metrics"); };
  const Client client({.servers = {served.address}});
  for (int i = 0; i < 5; ++i) EXPECT_EQ(value_of(client, concat("key", i)), concat("value", i));
  EXPECT_THAT(page(), HasSubstr("method=\"Describe\"} 1\n"));
  EXPECT_THAT(page(), HasSubstr("blindfetch_open_connections 1\n"));
  client.close();
  await([&] { return page().find("blindfetch_open_connections 0\n") != std::string::npos; });
  EXPECT_THAT([&] { client.get("key1"); }, throws_kind(ClientError::Kind::kInput));
}

TEST_F(KeptClient, ItOutlastsAnIdleConnectionItsTimeoutAndARestart) {
  const std::string address = free_address();
  for (const char* scheme : {"lwe", "trivial"}) {
    const Command serve{"blindfetch-server", "serve", table_,           "--scheme", scheme,
                        "--listen",          address, "--idle-timeout", "1"};
    auto server = std::make_unique<Process>(serve);
    server->address();
    const Client client({.servers = {address}, .timeout = std::chrono::seconds(3)});
    EXPECT_EQ(value_of(client, "key1"), "value1");
    std::this_thread::sleep_for(std::chrono::milliseconds(3100));
    EXPECT_EQ(value_of(client, "key2"), "value2");
    for (const bool is_asked_meanwhile : {false, true}) {
      server = nullptr;
      if (is_asked_meanwhile) {
        EXPECT_THAT([&] { client.get("key1"); }, throws_kind(ClientError::Kind::kUnavailable));
      }
      server = std::make_unique<Process>(serve);
      server->address();
      EXPECT_EQ(value_of(client, "key3"), "value3");
    }
  }
}

TEST_F(KeptClient, ThreadsShareItAndNoneReadsItsFilesAgain) {
  Authority authority;
  const Served served(Command{table_, "--scheme", "lwe"} + authority.sign());
  const Client client({.servers = {served.address}, .tls_ca = authority.certificate()});
  std::filesystem::remove(authority.certificate());
  std::vector<std::future<std::string>> values(8);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] =
        std::async(std::launch::async, [&, i] { return value_of(client, concat("key", i)); });
  }
  for (size_t i = 0; i < values.size(); ++i) EXPECT_EQ(values[i].get(), concat("value", i));
}

TEST_F(KeptClient, ItWarnsOfAPartyThatItDidWithout) {
  const Served first({table_, "--party", "1/3"});
  const Served second({table_, "--party", "2/3"});
  std::vector<std::string> warnings;
  const Client client({.servers = {first.address, second.address, free_address()},
                       .threshold = 1,
                       .warn = [&](const std::string& line) { warnings.push_back(line); }});
  EXPECT_EQ(value_of(client, "key1"), "value1");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("did without")));
}

TEST_F(KeptClient, ItAsksForEveryKindOfThing) {
  folder_.write("files/a", "xyz");
  const Served served(
      {folder_.write("h.txt", "F3BBBD66A63D4BF1747940578EC3D0103530E21D:17\n"), folder_ / "files"});
  EXPECT_THAT(Client({.servers = {served.address}, .db = "h"}).password_counts({"hunter2", "x"}),
              ElementsAre(17, 0));
  const Client files({.servers = {served.address}, .db = "files"});
  EXPECT_EQ(files.get(files.list_files().at(0).name).bytes, "xyz");
  EXPECT_THAT([&] { files.list_partitions(); }, throws_kind(ClientError::Kind::kInput));

  const Served sorted({table_, "--sorted", "--page", "2"});
  const Client words({.servers = {sorted.address}});
  const Result page = words.get_prefix("key1");
  EXPECT_EQ(page.more_after, "key10");
  EXPECT_EQ(words.get_prefix("key1", page.more_after).records.at(0).at("key"), "key11");

  const Leaves leaves = numbered_leaves(9);
  const Served log({folder_.write("log", base64_lines(leaves)), "--layout", "ct-log"});
  const auto earlier = std::span(leaves).first(6);
  const auto proofs =
      Client({.servers = {log.address}}).proofs({"4", "7"}, {to_hex(plain_root(earlier)), 6});
  EXPECT_EQ(join(proofs.at(0).value_or(InclusionProof()).path, ""),
            text_of(bytes_of(plain_proof(earlier, 4).path)));
  EXPECT_FALSE(proofs.at(1));
}

}  // namespace
}  // namespace blindfetch::testing
