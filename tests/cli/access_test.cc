// TLS, client certificates and tokens, as users set them up.
#include <gtest/gtest.h>

#include <csignal>

#include "tests/cli/expect.h"
#include "tests/support/certificates.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kRecord = "key:   key7\nvalue: value7\n";

class AccessPrograms : public ::testing::Test {
 protected:
  Finished refused(const Command& options) const {
    return run(Command{"blindfetch-server", "serve", input_} + options);
  }

  Command token(const std::string& name, const std::string& text) const {
    return {"--token-file", folder_.write(name, text)};
  }

  Folder folder_;
  std::string input_ = folder_.write("t.csv", numbered_csv(1000));
  Command lwe_{input_, "--scheme", "lwe"};
  Command get_{"get", "key7"};
  Authority authority_;
  Command trusting_{"--tls-ca", authority_.certificate()};
};

TEST_F(AccessPrograms, TlsServesOnlyAClientThatTrustsTheCertificate) {
  const Served served(lwe_ + authority_.sign());
  EXPECT_EQ(served.client(get_ + trusting_).out, kRecord);
  EXPECT_EQ(served.client(get_ + trusting_ + Command{"--allow-plaintext"}).out, kRecord);
  expect_error(served.client(get_), 3, "--tls");
  expect_error(served.client(get_ + Command{"--tls"}), 3, "--tls-ca");
  expect_error(served.client(get_ + Command{"--tls-ca", Authority().certificate()}), 3,
               "not signed by");
}

TEST_F(AccessPrograms, ACertificateForAnotherNameOrPastItsDateIsRefused) {
  expect_error(Served(lwe_ + authority_.sign("DNS:other.invalid")).client(get_ + trusting_), 3,
               "another name");
  const Served expired(lwe_ + authority_.sign("IP:127.0.0.1", -1));
  EXPECT_THAT(expired.process.log(), HasSubstr("has expired"));
  expect_error(expired.client(get_ + trusting_), 3, "out of date");
}

// By its text this host is not loopback, though that is where it leads.
TEST_F(AccessPrograms, AnotherMachineIsReachedOverTlsUnlessPlaintextIsAllowed) {
  const auto get_from = [&](const Served& served, const Command& more) {
    const std::string far = "[::ffff:127.0.0.1]" + served.address.substr(served.address.rfind(':'));
    return run(Command{"/usr/bin/env", "no_proxy=*",
                       "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH=" + authority_.certificate(),
                       program_path("blindfetch"), "get", "key7", "--server", far} +
               more);
  };
  const Served plain(lwe_);
  expect_error(get_from(plain, {}), 3, "--allow-plaintext");
  EXPECT_EQ(get_from(plain, {"--allow-plaintext"}).out, kRecord);
  EXPECT_EQ(get_from(Served(lwe_ + authority_.sign("IP:::ffff:127.0.0.1")), {}).out, kRecord);
}

TEST_F(AccessPrograms, ARenewedCertificateIsTakenUpWithoutARestart) {
  Authority earlier;
  const Command files = earlier.sign();
  const Served served(lwe_ + files);
  EXPECT_EQ(served.client(get_ + trusting_).code, 3);
  const Command renewed = authority_.sign();
  for (const size_t i : {1, 3}) std::filesystem::rename(renewed[i], files[i]);
  await([&] { return served.client(get_ + trusting_).out == kRecord; });
}

TEST_F(AccessPrograms, MutualTlsTakesOnlyItsAuthoritysClients) {
  Authority clients;
  const Served served(lwe_ + authority_.sign() + Command{"--tls-client-ca", clients.certificate()});
  EXPECT_EQ(served.client(get_ + trusting_ + clients.sign()).out, kRecord);
  expect_error(served.client(get_ + trusting_), 3, "--tls-cert");
  expect_error(served.client(get_ + trusting_ + authority_.sign()), 3, "--tls-cert");
  expect_error(served.client(get_ + trusting_ + clients.sign("DNS:a", -1)), 2, "has expired");
}

TEST_F(AccessPrograms, TokensAreNeededRevokedOnHangUpAndNeverLogged) {
  const std::string first(32, 'a');
  const std::string second(40, 'b');
  Served served(lwe_ + authority_.sign() +
                token("all", "\xEF\xBB\xBF# holders\r\n" + first + "  # one\r\n\r\n" + second));
  const auto get_with = [&](const std::string& text) {
    return served.client(get_ + trusting_ + token("mine", text + '\n'));
  };
  EXPECT_EQ(get_with(first).out, kRecord);
  EXPECT_EQ(get_with(second).out, kRecord);
  expect_error(get_with(first + 'a'), 2, "not one that it knows");
  expect_error(served.client(Command{"info"} + trusting_), 2, "a token is needed");
  expect_error(get_with(first + '\n' + second), 2, "only your own");

  token("all", second);
  served.process.signal(SIGHUP);
  served.process.await_log("tokens in force: 1");
  EXPECT_EQ(get_with(first).code, 2);
  token("all", "short\n" + first);
  served.process.signal(SIGHUP);
  served.process.await_log("line 1: a token has");
  EXPECT_EQ(get_with(first).out, kRecord);
  EXPECT_THAT(served.process.log(), Not(::testing::ContainsRegex("aaaaaaaa|bbbbbbbb|short")));
}

TEST_F(AccessPrograms, EachPartyCanHaveItsOwnToken) {
  const Command first = token("first", std::string(16, '1'));
  const Command second = token("second", std::string(16, '2'));
  const Served one(Command{input_, "--party", "1/2"} + first);
  const Served two(Command{input_, "--party", "2/2"} + second);
  const Command get = get_ + Command{"--server", two.address};
  EXPECT_EQ(one.client(get + first + second).out, kRecord);
  expect_error(one.client(get + second + first), 2, "not one that it knows");
  expect_error(one.client(get + first + second + first), 2, "3 tokens for 2 servers");
}

TEST_F(AccessPrograms, AServerRefusesToStartUnprotectedOrWithBadFiles) {
  const Command files = authority_.sign();
  expect_error(refused({"--listen", "0.0.0.0:0"}), 2, "--tls-cert");
  expect_error(refused({"--metrics", "0.0.0.0:0"}), 2, "--allow-plaintext");
  expect_error(refused({files[0], files[1]}), 2, "requires --tls-key");
  expect_error(refused({"--tls-client-ca", files[1]}), 2, "requires --tls-cert");
  expect_error(refused({files[0], files[3], files[2], files[1]}), 2, "no certificate in PEM");
  expect_error(refused({files[0], files[1], files[2], files[1]}), 2, "no private key");
  expect_error(refused({files[0], files[1], files[2], authority_.sign()[3]}), 2,
               "is not the key of");
  expect_error(refused(files + Command{"--tls-client-ca", folder_ / "gone"}), 2, "gone: No such");
  expect_error(refused({"--token-file", ""}), 2, "--token-file is empty");
  expect_error(refused(token("none", "# nobody\n")), 2, "has no token");
  expect_error(refused(token("weak", "\nsecret\n")), 2, "line 2: a token has 16");
}

}  // namespace
}  // namespace blindfetch::testing
