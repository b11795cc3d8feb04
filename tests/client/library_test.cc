// The installed header, through the shared library's own source.
#include <gtest/gtest.h>

#include "client/include/blindfetch/client.h"
#include "tests/support/certificates.h"
#include "tests/support/databases.h"

namespace blindfetch::testing {
namespace {

using Cells = std::map<std::string, std::string>;

ClientError::Kind failure_of(const std::string& key, const ClientOptions& options) {
  try {
    blindfetch::get(key, options);
  } catch (const ClientError& error) {
    return error.kind();
  }
  throw std::logic_error("it did not fail");
}

class ClientLibrary : public ::testing::Test {
  Folder cache_;
  ScopedCacheHome cache_home_{cache_.path()};
};

TEST_F(ClientLibrary, GivesRecordsAndBytes) {
  const Folder folder;
  folder.write("files/a", std::string("x\0y", 3));
  const Served served({folder.write("t.csv", "k,v\na,1\na,2\nb,3\n"),
                       folder.write("j.jsonl", "{\"k\": 1.50}\n"), folder / "files"});
  const auto in = [&](const char* name) {
    return ClientOptions{.servers = {served.address}, .db = name};
  };
  const std::vector<Result> results = get_many({"a", "c", "b"}, in("t"));
  EXPECT_EQ(results.at(0).records,
            (std::vector<Cells>{{{"k", "a"}, {"v", "1"}}, {{"k", "a"}, {"v", "2"}}}));
  EXPECT_FALSE(results.at(1).found);
  EXPECT_EQ(results.at(2).records.at(0).at("v"), "3");
  EXPECT_EQ(blindfetch::get("1.50", in("j")).records.at(0).at("json"), "{\"k\": 1.50}");
  EXPECT_EQ(blindfetch::get("a", in("files")).bytes, std::string("x\0y", 3));
  EXPECT_TRUE(get_many({}, in("t")).empty());
  EXPECT_EQ(failure_of("a", in("none")), ClientError::Kind::kInput);
}

TEST_F(ClientLibrary, AnUnfitKeyIsAnErrorThatHasTheOtherResults) {
  const Folder folder;
  const Served served({folder.write("a", "abcd"), "--record-size", "2"});
  try {
    get_many({"1", "2", "0"}, {.servers = {served.address}});
    ADD_FAILURE();
  } catch (const PartialResults& error) {
    EXPECT_EQ(error.kind(), ClientError::Kind::kInput);
    std::vector<std::string> records;
    for (const auto& one : error.results()) records.push_back(one ? one->bytes : "none");
    EXPECT_EQ(records, (std::vector<std::string>{"cd", "none", "ab"}));
  }
  EXPECT_EQ(failure_of("0", {.servers = {served.address}, .max_download = 10, .no_cache = true}),
            ClientError::Kind::kInput);
}

TEST_F(ClientLibrary, ReachesPartiesOverTlsWithTokens) {
  const Folder folder;
  Authority authority;
  const std::vector tokens{std::string(20, 'a'), std::string(20, 'b')};
  const Command options = Command{folder.write("t.csv", numbered_csv(100))} + authority.sign();
  const Served one(options +
                   Command{"--party", "1/2", "--token-file", folder.write("1", tokens[0])});
  const Served two(options +
                   Command{"--party", "2/2", "--token-file", folder.write("2", tokens[1])});
  ClientOptions client{
      .servers = {one.address, two.address}, .tls_ca = authority.certificate(), .tokens = tokens};
  EXPECT_EQ(blindfetch::get("key9", client).records.at(0).at("value"), "value9");
  client.tokens[0] = "a\r\nheader: 0123456789";
  EXPECT_EQ(failure_of("key9", client), ClientError::Kind::kInput);
}

TEST_F(ClientLibrary, RefusesOptionsThatWouldWeakenALookup) {
  const std::vector<std::string> nobody{free_address()};
  EXPECT_EQ(failure_of("a", {.servers = nobody}), ClientError::Kind::kUnavailable);
  EXPECT_EQ(failure_of("a", {.servers = nobody, .security = 80}), ClientError::Kind::kInput);
  EXPECT_EQ(failure_of("a", {.servers = {nobody[0], free_address()}, .threshold = 0}),
            ClientError::Kind::kInput);
  EXPECT_EQ(failure_of("a", {.servers = {}}), ClientError::Kind::kInput);
}

}  // namespace
}  // namespace blindfetch::testing
