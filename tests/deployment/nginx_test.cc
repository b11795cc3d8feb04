// Two replicas behind the real nginx, with the file in deploy/.
#include <grpcpp/grpcpp.h>
#include <gtest/gtest.h>

#include <csignal>
#include <future>
#include <regex>
#include <thread>

#include "blindfetch/v1/pir.grpc.pb.h"
#include "tests/cli/expect.h"
#include "tests/support/certificates.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

constexpr const char* kRecord = "key:   key7\nvalue: value7\n";

std::string shipped_site() { return read_file(fixture("../../deploy/nginx.conf")); }

// A Fetch that has sent only its headers.
class SilentStream {
 public:
  explicit SilentStream(v1::Pir::Stub& stub) {
    context_.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(25));
    stream_ = stub.Fetch(&context_);
  }

  // Asks for a database that does not exist, so NOT_FOUND shows that a replica was reached.
  grpc::StatusCode finish() {
    v1::FetchRequest request;
    request.mutable_open()->set_database("absent");
    stream_->Write(request);
    stream_->WritesDone();
    return stream_->Finish().error_code();
  }

 private:
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::FetchRequest, v1::FetchResponse>> stream_;
};

class Nginx : public ::testing::Test {
 protected:
  void start_replica(size_t i) {
    replicas_[i] =
        std::make_unique<Process>(Command{"blindfetch-server", "serve", "--listen", addresses_[i],
                                          "--metrics", metrics_[i], "--listen-when-ready"} +
                                  options_ + own_options_.at(i));
  }

  void start(const Command& options, std::string site = shipped_site()) {
    options_ = options;
    for (size_t i = 0; i < 2; ++i) {
      addresses_[i] = free_address();
      metrics_[i] = free_address();
      start_replica(i);
      replicas_[i]->address();
    }
    front_ = free_address();
    const Command files = authority_.sign();
    for (const auto& [shipped, ours] :
         std::map<std::string, std::string>{{"127.0.0.1:7001", addresses_[0]},
                                            {"127.0.0.1:7002", addresses_[1]},
                                            {"listen 443", "listen " + front_},
                                            {"/etc/blindfetch/chain.pem", files[1]},
                                            {"/etc/blindfetch/key.pem", files[3]}}) {
      site.replace(site.find(shipped), shipped.size(), ours);
    }
    std::string all =
        "daemon off; master_process off; pid nginx.pid; error_log stderr info; events {} http {";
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

  // gRPC's own client, which does not try again.
  std::unique_ptr<v1::Pir::Stub> connect() const {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    return v1::Pir::NewStub(grpc::CreateCustomChannel(
        front_, grpc::SslCredentials({read_file(authority_.certificate())}), arguments));
  }

  static grpc::StatusCode describe(v1::Pir::Stub& stub) {
    grpc::ClientContext context;
    v1::DescribeResponse response;
    return stub.Describe(&context, {}, &response).error_code();
  }

  void expect_no_address_in_log() const {
    const std::string log = nginx_ ? nginx_->log() : "";
    EXPECT_THAT(log, ::testing::HasSubstr("nginx/")) << "this is not nginx's log";
    EXPECT_THAT(log, ::testing::Not(::testing::HasSubstr("127.0.0.1")));
  }

  bool has_answered(size_t i) const {
    return http_get("http://" + metrics_[i] + "/metrics").find(R"(code="OK",method="Fetch")") !=
           std::string::npos;
  }

  Folder folder_;
  std::string input_ = folder_.write("t.csv", numbered_csv(40));
  Authority authority_;
  Command options_;
  std::array<Command, 2> own_options_;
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

TEST_F(Nginx, NoLookupFailsWhileTheReplicasAreUpdatedOneByOne) {
  for (size_t i = 0; i < 2; ++i) {
    own_options_[i] = {folder_.write(concat(i, "/t.bfdb"), "")};
    ASSERT_EQ(run({"blindfetch-server", "build", input_, "-o", own_options_[i][0]}).code, 0);
  }
  start({"--scheme", "lwe"});
  size_t versions = 1;
  std::string value = "value7";
  for (const Command& how : {Command{"--delta"}, Command()}) {
    const std::string earlier = std::exchange(value, concat("new", ++versions));
    for (size_t i = 0; i < 2; ++i) {
      run(Command{"blindfetch-server", "update", own_options_[i][0], "--upsert", "-"} + how,
          "key,value\nkey7," + value);
      replicas_[i]->await_log("serving version", versions);
      for (size_t j = 0; j < 6; ++j) {
        const Finished got = client({"get", "key7"});
        EXPECT_THAT(got.out, ::testing::AnyOf(::testing::HasSubstr(value),
                                              ::testing::HasSubstr(i == 0 ? earlier : value)))
            << got.err;
      }
    }
  }
}

TEST_F(Nginx, ACallPastTheRateIsResourceExhaustedAndNotLogged) {
  start({input_, "--scheme", "lwe"},
        std::regex_replace(shipped_site(), std::regex("rate=20r/s"), "rate=1r/m"));
  const auto stub = connect();
  grpc::StatusCode code = grpc::OK;
  for (size_t i = 0; i < 300 && code == grpc::OK; ++i) code = describe(*stub);
  EXPECT_EQ(code, grpc::RESOURCE_EXHAUSTED);
  EXPECT_EQ(SilentStream(*stub).finish(), grpc::RESOURCE_EXHAUSTED);
  expect_no_address_in_log();
}

TEST_F(Nginx, SoIsOneStreamTooMany) {
  start({input_, "--scheme", "lwe"});
  const auto stub = connect();
  std::array<std::unique_ptr<SilentStream>, 16> allowed;
  for (auto& stream : allowed) stream = std::make_unique<SilentStream>(*stub);
  EXPECT_EQ(SilentStream(*stub).finish(), grpc::RESOURCE_EXHAUSTED);
  for (const auto& stream : allowed) EXPECT_EQ(stream->finish(), grpc::NOT_FOUND);
  expect_no_address_in_log();
}

TEST_F(Nginx, NoFailureLogsAnAddress) {
  start({input_, "--scheme", "lwe"});
  EXPECT_EQ(http_get("https://" + front_), "");  // curl does not trust the certificate
  EXPECT_EQ(http_get("http://" + front_), "");
  replicas_ = {};
  EXPECT_EQ(describe(*connect()), grpc::UNAVAILABLE);
  expect_no_address_in_log();
}

// Here an hour of nginx's timers takes a second.
TEST_F(Nginx, AStreamMayBeSilentForHours) {
  std::string site = shipped_site();
  for (const char* timer : {"client_body_timeout", "grpc_read_timeout", "grpc_send_timeout"}) {
    std::smatch found;
    ASSERT_TRUE(std::regex_search(site, found, std::regex(concat(timer, R"( (\d+)([hd]);)"))));
    const int hours = std::stoi(found[1]) * (found[2] == "d" ? 24 : 1);
    site = concat(found.prefix(), timer, ' ', hours, "s;", found.suffix());
  }
  start({input_, "--scheme", "lwe"}, site);
  const auto stub = connect();
  SilentStream stream(*stub);
  std::this_thread::sleep_for(std::chrono::seconds(3));
  EXPECT_EQ(stream.finish(), grpc::NOT_FOUND);
}

}  // namespace
}  // namespace blindfetch::testing
