// Two replicas behind the real nginx, with the file in deploy/.
#include <gtest/gtest.h>

#include <csignal>
#include <future>

#include "tests/programs/expect.h"
#include "tests/support/certificates.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

constexpr const char* kRecord = "key:   key7\nvalue: value7\n";

class Nginx : public ::testing::Test {
 protected:
  void start_replica(size_t i) {
    replicas_[i] =
        std::make_unique<Process>(Command{"blindfetch-server", "serve", "--listen", addresses_[i],
                                          "--metrics", metrics_[i], "--listen-when-ready"} +
                                  options_);
  }

  void start(const Command& options) {
    options_ = options;
    for (size_t i = 0; i < 2; ++i) {
      addresses_[i] = free_address();
      metrics_[i] = free_address();
      start_replica(i);
      replicas_[i]->address();
    }
    front_ = free_address();
    const Command files = authority_.sign();
    std::string site = read_file(fixture("../../deploy/nginx.conf"));
    for (const auto& [shipped, ours] :
         std::map<std::string, std::string>{{"127.0.0.1:7001", addresses_[0]},
                                            {"127.0.0.1:7002", addresses_[1]},
                                            {"listen 443", "listen " + front_},
                                            {"/etc/blindfetch/chain.pem", files[1]},
                                            {"/etc/blindfetch/key.pem", files[3]}}) {
      site.replace(site.find(shipped), shipped.size(), ours);
    }
    std::string all = "daemon off; master_process off; pid nginx.pid; events {} http {";
    for (const char* kind : {"client_body", "fastcgi", "proxy", "scgi", "uwsgi"})
      all += concat(kind, "_temp_path .;");
    nginx_.emplace(Command{"/usr/sbin/nginx", "-e", "stderr", "-p", folder_.path(), "-c",
                           folder_.write("nginx.conf", concat(all, "access_log off;", site, '}'))});
    await([&] { return client({"info"}).code == 0; });
  }

  Finished client(const Command& arguments) const {
    return run(Command{"blindfetch"} + arguments +
               Command{"--server", front_, "--tls-ca", authority_.certificate()});
  }

  bool has_answered(size_t i) const {
    return http_get("http://" + metrics_[i] + "/metrics").find(R"(code="OK",method="Fetch")") !=
           std::string::npos;
  }

  Folder folder_;
  std::string input_ = folder_.write("t.csv", numbered_csv(40));
  Authority authority_;
  Command options_;
  std::array<std::string, 2> addresses_;
  std::array<std::string, 2> metrics_;
  std::array<std::unique_ptr<Process>, 2> replicas_;
  std::string front_;
  std::optional<Process> nginx_;
};

// The replicas are the first party of the schemes that have two.
TEST_F(Nginx, EverySchemeIsServedAndStillIsWhenAReplicaIsKilled) {
  std::string names;
  for (const ServerScheme& scheme : server_schemes())
    names += concat(names.empty() ? "" : ",", scheme.name);
  start({input_, "--scheme", names, "--party", "1/2"});
  const Served second(Command{input_, "--scheme", names, "--party", "2/2"} + authority_.sign());
  for (size_t alive = 2; alive > 0; --alive) {
    for (const ServerScheme& scheme : server_schemes()) {
      Command get{"get", "key7", "--scheme", std::string(scheme.name), "--cover", "0"};
      if (scheme.several_parties) get = get + Command{"--server", second.address};
      const Finished got = client(get);
      EXPECT_EQ(got.out, kRecord) << scheme.name << ": " << got.err;
    }
    // A description and its stream must be free to go to different replicas.
    for (size_t i = 0; i < alive; ++i) {
      await([&] {
        return client({"info", "--up", "1Gbit", "--down", "1Gbit"}).code == 0 &&
               client({"get", "key7", "--scheme", "lwe"}).out == kRecord && has_answered(i);
      });
    }
    replicas_[alive - 1].reset();
  }
  expect_error(client({"get", "key7"}), 3, "try again");
}

TEST_F(Nginx, LookupsGoOnWhileAReplicaStopsAndStartsAgain) {
  const std::string records = random_bytes(24 * kMiB);
  start({folder_.write("records", records), "--record-size", "6MiB", "--scheme", "xpir"});
  std::atomic<bool> done = false;
  auto asking = std::async(std::launch::async, [&] {
    for (size_t i = 0; i < 2 || (!done && i < 1000); ++i) {
      const Finished got = client({"get", concat(i % 4)});
      EXPECT_TRUE(got.out == records.substr(i % 4 * 6 * kMiB, 6 * kMiB)) << got.err;
    }
  });
  await([&] { return has_answered(0) || has_answered(1); });
  replicas_[0]->signal(SIGTERM);
  EXPECT_EQ(replicas_[0]->wait().code, 0);
  start_replica(0);
  replicas_[0]->address();
  done = true;
  asking.get();
}

}  // namespace
}  // namespace blindfetch::testing
