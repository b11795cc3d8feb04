// Signing and hiding through the programs and the installed header, as users do it.
#include <ctime>

#include "client/include/blindfetch/client.h"
#include "ingest/secret_file.h"
#include "tests/defaults/fixture.h"
#include "tests/support/certificates.h"
#include "tests/support/publishers.h"

namespace blindfetch::testing {
namespace {

namespace fs = std::filesystem;

class Protected : public Defaults {
 protected:
  Finished on_database(const std::string& command, const Command& options) const {
    return run(Command{"blindfetch-server", command, database_} + options);
  }

  // With a memory of serials that lasts for the test.
  Finished trusting_client(const std::string& address, const Command& arguments) const {
    return run(Command{"/usr/bin/env", "XDG_STATE_HOME=" + (folder_ / "state"),
                       program_path("blindfetch")} +
               arguments + trust_ + Command{"--server", address});
  }

  Command upsert(const std::string& rows) const {
    return {"--delta", "--upsert", folder_.write("u.csv", "key,value\n" + rows)};
  }

  KeyPair key_{folder_, "key"};
  Command sign_{"--sign", key_.private_path};
  Command trust_{"--publisher-key", key_.public_path};
  Command hide_{"--hide-records", folder_ / "secret"};
  std::string csv_ = numbered_csv(100);
};

TEST_F(Protected, EveryCommandTakesOnlyWhatIsSigned) {
  const Command password{"password"};
  const std::string hunter2 = "F3BBBD66A63D4BF1747940578EC3D0103530E21D:17\n";
  folder_.write("files/a", "x");
  for (const auto& [input, command] :
       std::map<std::string, Command>{{folder_.write("t.csv", csv_), {"get", "key1"}},
                                      {folder_.write("h.txt", hunter2), password},
                                      {folder_ / "files", {"list"}}}) {
    ASSERT_EQ(
        run(Command{"blindfetch-server", "build", input, "-o", database_, "--force"} + sign_).code,
        0);
    const Finished honest = Served({database_}).client(command + trust_, "hunter2\n");
    EXPECT_EQ(honest.code, 0) << honest.err;
    EXPECT_EQ(honest.err, "");
    const Served liar({input});
    EXPECT_EQ(liar.client(command, "hunter2\n").out, honest.out);
    expect_error(liar.client(command + trust_, "hunter2\n"), 4, "it is not signed");
  }
  expect_error(run({"blindfetch", "get", "a", "--publisher-key", ""}), 2, "is empty");
}

TEST_F(Protected, TheLibraryTakesKeysAndNeedsNoOptionForHiddenRecords) {
  const ScopedCacheHome cache(folder_ / "cache");
  const ScopedCacheHome state(folder_ / "state", "XDG_STATE_HOME");
  ASSERT_EQ(build("t.csv", csv_, sign_ + hide_).code, 0);
  const Served served(Command{database_} + hide_);
  ClientOptions options{.servers = {served.address},
                        .publisher_keys = {KeyPair(folder_, "other").public_path}};
  EXPECT_THAT([&] { blindfetch::get("key1", options); },
              ::testing::Throws<ClientError>(
                  ::testing::Property(&ClientError::kind, ClientError::Kind::kVerification)));
  options.publisher_keys.push_back(key_.public_path);
  EXPECT_EQ(blindfetch::get("key1", options).records.at(0).at("value"), "value1");
  EXPECT_FALSE(fs::is_empty(folder_ / "state/blindfetch/serials"));
}

TEST_F(Protected, AnOlderVersionOrADroppedDeltaIsRefused) {
  ASSERT_EQ(build("t.csv", csv_, sign_).code, 0);
  fs::copy_file(database_, folder_ / "old");
  const Command listen{"blindfetch-server", "serve", database_, "--listen", free_address()};
  auto server = std::make_unique<Process>(listen);
  const auto ask = [&](const Command& options) {
    return trusting_client(server->address(), Command{"get", "key1"} + options);
  };
  server->address();
  ASSERT_EQ(update(upsert("key1,new\n") + sign_).code, 0);
  server->await_log("live: serving version", 2);
  fs::rename(folder_ / "old", database_);
  server->await_log("it was signed earlier than the one that is served");
  EXPECT_THAT(ask({}).out, HasSubstr("new"));
  server = nullptr;
  server = std::make_unique<Process>(listen);
  EXPECT_THAT(ask({}).out, HasSubstr("value1"));
  expect_error(ask({"--max-lag", "0", "--no-cache"}), 4, "was seen here");
  ASSERT_EQ(on_database("renew", sign_).code, 0);
  server->await_log("signed until");
  EXPECT_EQ(ask({"--max-lag", "0"}).code, 0);
  ASSERT_EQ(build("t.csv", csv_, {"--force"}).code, 0);
  server->await_log("it is not signed");
  EXPECT_EQ(ask({}).code, 0);
}

TEST_F(Protected, TheServerWarnsOfAnExpiryAndARenewalPreparesNothing) {
  ASSERT_EQ(build("t.csv", csv_, sign_).code, 0);
  const std::string file = read_file(database_);
  const std::string metrics = free_address();
  Served served({database_, "--metrics", metrics});
  const auto expiry = [&] {
    const std::string page = http_get("http://" + metrics + "/metrics");
    return std::stod(page.substr(page.find("} ", page.find("expiry_timestamp_seconds{")) + 2));
  };
  EXPECT_NEAR(expiry(), static_cast<double>(std::time(nullptr) + (30L * 86400)), 600);
  ASSERT_EQ(on_database("renew", sign_ + Command{"--expires", "6s"}).code, 0);
  served.process.await_log("its signature expires at");
  served.process.await_log("its signature expired at");
  expect_error(trusting_client(served.address, {"get", "key1"}), 4, "expired");
  expect_error(on_database("verify", trust_), 4, "expired");
  EXPECT_EQ(served.client({"get", "key1"}).code, 0);
  // An update that changes nothing renews too.
  EXPECT_THAT(update(upsert("key1,value1\n") + sign_).out, HasSubstr("live.bfdb.head"));
  served.process.await_log("signed until", 2);
  EXPECT_EQ(trusting_client(served.address, {"get", "key1"}).code, 0);
  EXPECT_EQ(trusting_client(Served({database_}).address, {"get", "key1"}).code, 0);
  EXPECT_EQ(read_file(database_), file);
  EXPECT_EQ(served.process.log().find("serving version"),
            served.process.log().rfind("serving version"));
  flip_bit(database_ + ".head", 40);
  served.process.await_log("live.bfdb.head is damaged");
  EXPECT_EQ(trusting_client(served.address, {"get", "key1"}).code, 0);
  expect_error(on_database("verify", {}), 4, "live.bfdb.head is damaged");
  ASSERT_EQ(update(upsert("key1,new\n") + sign_).code, 0);
  EXPECT_FALSE(fs::exists(database_ + ".head"));
}

TEST_F(Protected, AFileThatWasSignedUnderAnotherNameDoesNotReplaceASoundOne) {
  ASSERT_EQ(build("t.csv", csv_, sign_).code, 0);
  Served served({database_});
  const auto move_in = [&](const std::string& value, const Command& options) {
    const std::string input = folder_.write("t.csv", csv_ + "key," + value);
    EXPECT_EQ(run(Command{"blindfetch-server", "build", input, "-o", folder_ / "next.bfdb"} +
                  sign_ + options)
                  .code,
              0);
    fs::rename(folder_ / "next.bfdb", database_);
  };
  move_in("first", {});
  served.process.await_log("it was signed as \"next\"");
  EXPECT_EQ(trusting_client(served.address, {"get", "key"}).code, 1);
  expect_error(on_database("verify", trust_), 4, "signed as");
  expect_error(trusting_client(Served({database_}).address, {"get", "key"}), 4, "signed as");
  ASSERT_EQ(on_database("renew", sign_ + Command{"--name", "live"}).code, 0);
  served.process.await_log("live: serving version", 2);
  move_in("second", {"--name", "live"});
  served.process.await_log("live: serving version", 3);
  EXPECT_THAT(trusting_client(served.address, {"get", "key"}).out, HasSubstr("second"));
}

TEST_F(Protected, AKeyIsReplacedByCompactingWithTheNewOne) {
  const KeyPair next(folder_, "next");
  const Command resign{"--sign", next.private_path};
  ASSERT_EQ(build("t.csv", csv_).code, 0);
  expect_error(on_database("verify", trust_), 4, "not signed");
  expect_error(on_database("renew", sign_), 2, "not signed");
  ASSERT_EQ(on_database("compact", sign_).code, 0);
  ASSERT_EQ(update(upsert("a,1\n") + sign_).code, 0);
  EXPECT_EQ(on_database("verify", trust_).code, 0);
  expect_error(on_database("renew", resign), 2, "another key");
  expect_error(on_database("compact", resign), 2, "another key; if that is meant, give --force");
  EXPECT_THAT(update(upsert("b,2\n") + resign + Command{"--force"}).out, HasSubstr("compacted"));
  expect_error(on_database("verify", trust_), 4, "another key");
  EXPECT_EQ(on_database("verify", trust_ + Command{"--publisher-key", next.public_path}).code, 0);
  EXPECT_EQ(inspect().at("signed").at("name"), "live");
}

TEST_F(Protected, NoCommandDropsAProtectionByASlip) {
  ASSERT_EQ(build("t.csv", csv_, sign_ + hide_).code, 0);
  ASSERT_EQ(update(upsert("a,1\n") + sign_ + hide_).code, 0);
  const std::string file = read_file(database_);
  const Command other{"--hide-records", folder_ / "other"};
  const Command missing{"--hide-records", folder_ / "missing"};
  expect_error(build("t.csv", csv_, hide_), 2, "without --sign");
  expect_error(build("t.csv", csv_, sign_), 2, "without --hide-records");
  make_secret_file(other[1]);
  expect_error(build("t.csv", csv_, sign_ + other), 2, "another secret");
  expect_error(build("t.csv", csv_, sign_ + missing), 2, "cannot open");
  EXPECT_EQ(on_database("plan", {}).code, 0);
  for (const Command& command : {Command{"update"} + upsert("b,2\n"), Command{"compact"}}) {
    const auto attempt = [&](const Command& options) {
      return run(Command{"blindfetch-server"} + command + Command{database_} + options);
    };
    expect_error(attempt(hide_), 2, "give its key with --sign");
    expect_error(attempt(sign_), 2, "give their secret");
    expect_error(attempt(sign_ + other), 2, "another secret");
    expect_error(attempt(sign_ + missing), 2, "cannot open");
  }
  expect_error(on_database("serve", {}), 2, "give their secret");
  expect_error(on_database("serve", other), 2, "another secret");
  expect_error(on_database("serve", missing), 2, "cannot open");
  EXPECT_FALSE(fs::exists(folder_ / "missing"));
  EXPECT_EQ(read_file(database_), file);
  EXPECT_EQ(inspect().at("hidden_records"), true);
  expect_error(build("t.csv", csv_, Command{"--expires", "1d"}), 2, "--sign");
  expect_error(build("t.csv", csv_, sign_ + Command{"--expires", "30"}), 2, "a unit");
  expect_error(build("t.csv", csv_, sign_ + Command{"--slot-size", "64"}), 2, "from 72");
  expect_error(build("t.csv", csv_, hide_ + Command{"--sorted"}), 2, "tables and hashes");
}

TEST_F(Protected, NeitherKeyNorSecretIsPublishedOrOverwritten) {
  ASSERT_EQ(build("t.csv", csv_, hide_).code, 0);
  const std::string secret = read_file(hide_[1]);
  const Command building{"blindfetch-server", "build"};
  expect_error(run(building + Command{folder_ / "t.csv", "-o", hide_[1]}), 2, "would be lost");
  expect_error(run(building + Command{hide_[1], "-o", folder_ / "x"}), 2, "not for publishing");
  EXPECT_EQ(build("t.csv", csv_, hide_ + Command{"--rejects", hide_[1]}).code, 2);
  EXPECT_THAT(run(building + Command{folder_.path(), "-o", folder_ / "x"}).err,
              HasSubstr("skipped secret"));
  EXPECT_THAT(run(building + Command{folder_.path(), "-o", folder_ / "y", "--hidden"} + sign_).err,
              HasSubstr("skipped key.pem"));
  EXPECT_EQ(read_file(hide_[1]), secret);
}

TEST_F(Protected, APublisherDoesNotRenewAFileThatAnotherHasAltered) {
  ASSERT_EQ(build("t.csv", csv_, sign_).code, 0);
  const std::string header = read_file(database_).substr(0, 4096);
  ASSERT_EQ(build("t.csv", csv_ + "key,forged\n", sign_).code, 0);
  file_format::Header forged = file_format::Header::decode(bytes_of(read_file(database_)), "");
  forged.head = file_format::Header::decode(bytes_of(header), "").head;
  folder_.write("live.bfdb",
                std::string(text_of(forged.encode())) + read_file(database_).substr(4096));
  for (const Finished& finished : {on_database("renew", sign_), update(upsert("a,1\n") + sign_),
                                   on_database("verify", {}), on_database("serve", {})}) {
    expect_error(finished, 4, "not what its publisher signed");
  }
}

TEST_F(Protected, AServerOfHiddenRecordsServesNoOthers) {
  ASSERT_EQ(build("t.csv", csv_, hide_).code, 0);
  Served served(Command{database_, folder_.write("raw.csv", csv_)} + hide_);
  served.process.await_log("without --max-keys-per-day");
  EXPECT_THAT(served.client({"info", "--db", "raw"}).out, HasSubstr("hidden"));
  ASSERT_EQ(build("t.csv", csv_ + "key,plain\n", {"--force"}).code, 0);
  served.process.await_log("was built without --hide-records");
  EXPECT_EQ(served.client({"get", "key", "--db", "live"}).code, 1);
  expect_error(on_database("serve", hide_), 2, "was built without --hide-records");
  expect_error(on_database("serve", {"--max-keys-per-day", "5"}), 2, "needs --hide-records");
}

// An ECDSA signature (r, s) has a twin, (r, -s), that anyone can make.
TEST_F(Protected, ACertificateWithAnotherSignatureIsTheSameClient) {
  Authority authority;
  const Command own = authority.sign();
  const Command twin{own[0], folder_.write("twin.pem", with_twin_signature(read_file(own[1]))),
                     own[2], own[3]};
  ASSERT_NE(read_file(twin[1]), read_file(own[1]));
  ASSERT_EQ(build("t.csv", csv_, hide_).code, 0);
  const Served served(
      Command{database_, "--max-keys-per-day", "1", "--tls-client-ca", authority.certificate()} +
      authority.sign() + hide_);
  const Command ask{"get", "key1", "--tls-ca", authority.certificate()};
  EXPECT_EQ(served.client(ask + own).code, 0);
  expect_error(served.client(ask + twin), 3, "has 0 left");
  EXPECT_EQ(served.client(ask + authority.sign()).code, 0);
}

TEST_F(Protected, EachClientHasItsKeysADayAndThenAClearError) {
  ASSERT_EQ(build("t.csv", csv_, hide_).code, 0);
  const std::string first(32, 'a');
  const std::string second(32, 'b');
  const std::string metrics = free_address();
  const Served served(Command{database_, "--max-keys-per-day", "3", "--metrics", metrics,
                              "--token-file", folder_.write("tokens", first + '\n' + second)} +
                      hide_);
  const auto ask = [&](const std::string& token, const Command& keys) {
    return served.client(Command{"get", "--token-file", folder_.write("token", token)} + keys);
  };
  expect_error(ask(first, {"--keys-from", folder_.write("keys", numbered_keys(2000))}), 3,
               "ask for fewer");
  EXPECT_EQ(ask(first, {"key1", "key1"}).code, 0);
  expect_error(ask(first, {"key1", "key2"}), 3, "may ask for 3 keys a day, and has 1 left");
  EXPECT_EQ(ask(first, {"none"}).code, 1);
  expect_error(ask(first, {"key1"}), 3, "has 0 left; its day ends in");
  EXPECT_EQ(ask(second, {"key1", "key2", "key3"}).code, 0);
  EXPECT_THAT(http_get("http://" + metrics + "/metrics"), HasSubstr("limit=\"keys_per_day\"} 3\n"));
}

}  // namespace
}  // namespace blindfetch::testing
