// `serve --http`, as curl sees it.
#include <gtest/gtest.h>

#include "tests/cli/expect.h"
#include "tests/support/certificates.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

class HttpPrograms : public ::testing::Test {
 protected:
  // Returns the URL in the log's line that has `text`.
  static std::string url_after(const Served& served, const std::string& text) {
    const std::string log = served.process.log();
    const size_t start = log.find("http", log.find(text) + text.size());
    return log.substr(start, log.find('\n', start) - start);
  }

  static Finished curl(const std::string& url, const Command& options = {}) {
    return run(Command{"/usr/bin/curl", "--silent", "--noproxy", "*", url} + options);
  }

  Folder folder_;
  Command serve_{folder_.write("t.csv", numbered_csv(100)), "--scheme", "trivial", "--http",
                 "127.0.0.1:0"};
  Command json_{"--json", "{}"};
  std::string describe_ = "/blindfetch.v1.Pir/Describe";
  Authority authority_;
  Command trusting_{"--cacert", authority_.certificate()};
};

TEST_F(HttpPrograms, CurlGetsADescriptionAndTheMetricsCountIt) {
  const Served served(serve_ + Command{"--metrics", "127.0.0.1:0"});
  const std::string url = url_after(served, "HTTP at");
  EXPECT_THAT(curl(url + describe_, json_).out, ::testing::HasSubstr(R"("recordCount":"100")"));
  EXPECT_EQ(curl(url + "/healthz").out, "SERVING\n");
  EXPECT_THAT(curl(url + "/healthz", {"--head", url + "/healthz"}).out,
              ::testing::ContainsRegex("200 OK.*\r\n\r\nHTTP/1.1 200 OK"));
  EXPECT_THAT(curl(url + "/").out, ::testing::HasSubstr("not_found"));
  EXPECT_THAT(http_get(url_after(served, "metrics at")),
              ::testing::HasSubstr(R"(calls_total{code="OK",method="Describe"} 1)"));
}

TEST_F(HttpPrograms, TlsIsTheSameAsGrpcsAndIsRenewedWithIt) {
  const Command pair = authority_.sign();
  Served served(serve_ + pair);
  const std::string url = url_after(served, "HTTP at");
  ASSERT_TRUE(url.starts_with("https://"));
  EXPECT_EQ(curl(url + "/healthz", trusting_).out, "SERVING\n");
  EXPECT_EQ(curl(url + "/healthz", trusting_ + Command{"--http1.0"}).code, 0);
  EXPECT_NE(curl("http" + url.substr(5) + "/healthz").code, 0);

  Authority next;
  const Command renewed = next.sign();
  for (const size_t file : {1U, 3U}) std::filesystem::rename(renewed[file], pair[file]);
  served.process.await_log("is in force");
  EXPECT_EQ(curl(url + "/healthz", {"--cacert", next.certificate()}).out, "SERVING\n");
  EXPECT_NE(curl(url + "/healthz", trusting_).code, 0);
}

TEST_F(HttpPrograms, ClientCertificatesAreRequiredAndTellClientsApart) {
  const Served served(serve_ + authority_.sign() +
                      Command{"--tls-client-ca", authority_.certificate(), "--max-rate", "0.01"});
  const std::string url = url_after(served, "HTTP at") + describe_;
  const auto as = [&](const Command& pair) {
    return trusting_ + json_ + Command{"--cert", pair[1], "--key", pair[3]};
  };
  EXPECT_NE(curl(url, trusting_ + json_).code, 0);
  Authority other;
  EXPECT_NE(curl(url, as(other.sign())).code, 0);
  const std::string flood = curl(url + "?[1-17]", as(authority_.sign())).out;
  EXPECT_THAT(flood, ::testing::ContainsRegex("recordCount.*resource_exhausted"));
  EXPECT_THAT(curl(url, as(authority_.sign())).out, ::testing::HasSubstr("recordCount"));
}

TEST_F(HttpPrograms, HiddenKeysAreEvaluatedWithinTheirQuota) {
  const std::string database = folder_ / "t.bfdb";
  const Command hiding{"--hide-records", folder_ / "secret"};
  ASSERT_EQ(run(Command{"blindfetch-server", "build", serve_[0], "-o", database} + hiding).code, 0);
  const Served served(
      Command{database, "--scheme", "trivial", "--http", "127.0.0.1:0", "--max-keys-per-day", "1"} +
      hiding);
  const std::string url = url_after(served, "HTTP at");
  const std::string described = curl(url + describe_, json_).out;
  // The public key is an element of the group too.
  const std::string key = described.substr(described.find(R"("publicKey":)") + 12, 46);
  const Command request{"--json", R"({"publicKey":)" + key + R"(,"blinded":)" + key + "}"};
  EXPECT_THAT(curl(url + "/blindfetch.v1.Pir/Evaluate", request).out,
              ::testing::ContainsRegex("evaluated.*proof"));
  EXPECT_THAT(curl(url + "/blindfetch.v1.Pir/Evaluate", request).out,
              ::testing::HasSubstr("keys a day"));
}

TEST_F(HttpPrograms, OptionsMayComeFromAFile) {
  const std::string config = folder_.write("server.toml",
                                           "http = \"127.0.0.1:0\"\ndemo = true\nallow-origin = "
                                           "[\"https://a.example\", \"https://b.example\"]\n");
  const Served served({serve_[0], "--scheme", "trivial", "--config", config});
  const std::string url = url_after(served, "demo page at");
  EXPECT_THAT(curl(url, {"--include"}).out,
              ::testing::ContainsRegex("default-src 'none'.*<!doctype html>"));
  for (const std::string origin : {"https://a.example", "https://b.example"}) {
    EXPECT_THAT(
        curl(url + describe_, json_ + Command{"--include", "--header", "Origin: " + origin}).out,
        ::testing::HasSubstr("Allow-Origin: " + origin));
  }
}

TEST_F(HttpPrograms, BadOptionsAreRefusedByName) {
  const auto refused = [&](const Command& options) {
    return run(Command{"blindfetch-server", "serve", serve_[0], "--listen", "127.0.0.1:0"} +
               options);
  };
  expect_error(refused({"--demo"}), 2, "--http");
  expect_error(refused({"--allow-origin", "https://a.example"}), 2, "--http");
  expect_error(refused({"--http", "127.0.0.1:0", "--allow-origin", "a.example"}), 2,
               "not an origin");
  expect_error(refused({"--http", "0.0.0.0:0"}), 2, "--allow-plaintext");
  const Served served(serve_);
  expect_error(refused({"--http", served.address}), 3, "another with --http");
}

}  // namespace
}  // namespace blindfetch::testing
