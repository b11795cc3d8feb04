// The C interface: a client against a real server, and a look-up that the test itself carries.
#include <gmock/gmock.h>

#include <thread>

#include "base/text.h"
#include "client/include/blindfetch/blindfetch.h"
#include "crypto/key_files.h"
#include "host/storage/head_file.h"
#include "schemes/api/scheme_client.h"
#include "tests/support/local_server.h"
#include "tests/support/logs.h"
#include "tests/support/publishers.h"

namespace blindfetch::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;
using NamedValues = std::vector<std::pair<std::string, std::string>>;

// Returns "CODE: message", or an empty string for no error.
std::string said(blindfetch_error* error) {
  const std::string text = error == nullptr ? "" : concat(error->code, ": ", error->message);
  blindfetch_error_free(error);
  return text;
}

blindfetch_bytes bytes_in(std::string_view text) { return {text.data(), text.size()}; }
std::string string_of(blindfetch_bytes bytes) { return {bytes.data, bytes.size}; }

std::shared_ptr<blindfetch_options> c_options(const NamedValues& values) {
  const std::shared_ptr<blindfetch_options> options(blindfetch_options_new(),
                                                    blindfetch_options_free);
  for (const auto& [name, value] : values) {
    EXPECT_EQ(said(blindfetch_options_set(options.get(), name.c_str(), value.c_str())), "");
  }
  return options;
}

struct Asked {
  std::string error;
  std::shared_ptr<blindfetch_results> results;
};

Asked ask(const NamedValues& options, const std::vector<std::string>& keys,
          blindfetch_request request = {}) {
  std::vector<blindfetch_bytes> views(keys.size());
  std::ranges::transform(keys, views.begin(), bytes_in);
  request.keys = views.data();
  request.key_count = views.size();
  blindfetch_client* client = nullptr;
  blindfetch_results* results = nullptr;
  std::string error = said(blindfetch_client_new(c_options(options).get(), &client));
  if (error.empty()) error = said(blindfetch_client_ask(client, &request, &results));
  blindfetch_client_free(client);
  return {error, {results, blindfetch_results_free}};
}

class CInterface : public ::testing::Test {
 protected:
  Folder folder_;
  ScopedCacheHome cache_home_{folder_ / "cache"};
};

TEST_F(CInterface, RecordsOutliveTheClientAndAnUnfitKeyIsAnError) {
  const Served served({folder_.write("t.csv", "k,v\nAB,1\nAB,2\n"), "--key-format", "hex"});
  const auto [error, results] = ask({{"server", served.address}}, {"ab", "zz", "cd"});
  EXPECT_THAT(error, StartsWith("2: "));
  ASSERT_EQ(results->answer_count, 3);
  ASSERT_EQ(results->column_count, 2);
  EXPECT_STREQ(results->columns[1].data, "v");
  ASSERT_EQ(results->answers[0].record_count, 2);
  EXPECT_EQ(string_of(results->answers[0].cells[3]), "2");
  EXPECT_THAT(results->answers[1].error, HasSubstr("zz"));
  EXPECT_TRUE(results->answers[2].error == nullptr && !results->answers[2].found);
  EXPECT_STREQ(results->scheme, "trivial");
  EXPECT_GT(results->bytes_down, 0);
}

TEST_F(CInterface, EveryKindOfRequest) {
  folder_.write("files/a", std::string("x\0y", 3));
  const Served served(
      {folder_.write("h.txt", "F3BBBD66A63D4BF1747940578EC3D0103530E21D:17\n"), folder_ / "files"});
  EXPECT_EQ(ask({{"server", served.address}, {"db", "h"}}, {"hunter2"}, {BLINDFETCH_PASSWORDS})
                .results->answers[0]
                .count,
            17);
  const NamedValues files{{"server", served.address}, {"db", "files"}};
  EXPECT_EQ(string_of(ask(files, {"a"}).results->answers[0].bytes), std::string("x\0y", 3));
  EXPECT_EQ(ask(files, {}, {BLINDFETCH_LIST_FILES}).results->entries[0].size, 3);

  const Served sorted({folder_.write("t.csv", numbered_csv(20)), "--sorted", "--page", "2"});
  const Asked page = ask({{"server", sorted.address}}, {"key1"},
                         {.kind = BLINDFETCH_PREFIXES, .after = bytes_in("key10")});
  EXPECT_EQ(string_of(page.results->answers[0].more_after), "key12");

  const Leaves leaves = numbered_leaves(9);
  const Served log({folder_.write("log", base64_lines(leaves)), "--layout", "ct-log"});
  const std::string root = to_hex(plain_root(leaves));
  blindfetch_request request{.kind = BLINDFETCH_PROOFS, .root = bytes_in(root), .tree_size = 9};
  EXPECT_EQ(string_of(ask({{"server", log.address}}, {"4"}, request).results->answers[0].path),
            text_of(bytes_of(plain_proof(leaves, 4).path)));
  request.tree_size = 8;
  const Asked refused = ask({{"server", log.address}}, {"4"}, request);
  EXPECT_THAT(refused.error, StartsWith("4: "));
  EXPECT_EQ(refused.results, nullptr);
}

TEST_F(CInterface, WrongArgumentsAreErrors) {
  const auto options = c_options({});
  for (const auto& [name, value] : NamedValues{{"sever", "a:1"},
                                               {"tls", "yes"},
                                               {"timeout", "-1"},
                                               {"threshold", "two"},
                                               {"publisher-key", ""},
                                               {"publisher-key-pem", ""},
                                               {"max-download", "1x"}}) {
    EXPECT_THAT(said(blindfetch_options_set(options.get(), name.c_str(), value.c_str())),
                ::testing::AllOf(StartsWith("2: "), HasSubstr(name)));
  }
  EXPECT_EQ(said(blindfetch_options_set(nullptr, "db", "")), "2: options is NULL");
  blindfetch_client* client = nullptr;
  ASSERT_EQ(said(blindfetch_client_new(options.get(), &client)), "");
  blindfetch_results* results = nullptr;
  EXPECT_THAT(said(blindfetch_client_get(client, nullptr, &results)), HasSubstr("is NULL"));
  EXPECT_EQ(said(blindfetch_client_ask(client, nullptr, &results)), "2: request is NULL");
  blindfetch_client_close(client);
  EXPECT_EQ(said(blindfetch_client_get(client, "a", &results)), "2: the client is closed");
  blindfetch_client_free(client);
  EXPECT_THAT(ask({}, {"a"}, {.root = bytes_in("00")}).error, HasSubstr("only for proofs"));
  EXPECT_THAT(ask({{"optimize", "fast"}}, {"a"}).error, HasSubstr("latency"));
  EXPECT_THAT(ask({{"server", free_address()}}, {"a"}).error, StartsWith("3: cannot connect"));
}

// Carries a look-up's calls as an app would, by nothing but the header's rules. It answers a
// receive only when it is told to wait.
class Carrier {
 public:
  explicit Carrier(Connections servers) : servers_(std::move(servers)), calls_(servers_.size()) {}

  Asked look_up(NamedValues options, const std::string& key) {
    for (size_t i = 0; i < servers_.size(); ++i) options.emplace_back("server", concat("party", i));
    const blindfetch_bytes only = bytes_in(key);
    const blindfetch_request request{BLINDFETCH_KEYS, &only, 1};
    const std::string refusal = said(
        blindfetch_lookup_new(c_options(options).get(), &request, bytes_in(serials), &lookup_));
    if (!refusal.empty()) return {refusal};
    blindfetch_results* results = nullptr;
    EXPECT_THAT(said(blindfetch_lookup_finish(lookup_, &results)), HasSubstr("still has steps"));
    EXPECT_THAT(said(blindfetch_lookup_receive(lookup_, 0, {})), HasSubstr("no call"));
    for (blindfetch_step step{}; step.kind != BLINDFETCH_STEP_DONE; take(step)) {
      EXPECT_EQ(said(blindfetch_lookup_next(lookup_, &step)), "");
    }
    EXPECT_TRUE(std::ranges::all_of(calls_, [](const Open& call) { return call.method.empty(); }));
    const std::string error = said(blindfetch_lookup_finish(lookup_, &results));
    serials = string_of(blindfetch_lookup_serials(lookup_));
    blindfetch_lookup_free(lookup_);
    return {error, {results, blindfetch_results_free}};
  }

  std::string serials;
  int unopened_calls = 0;  // that fail as they are opened
  int busy_calls = 0;      // that are refused before any is answered

 private:
  struct Open {
    std::string method;
    std::unique_ptr<Transport> stream;
    std::optional<std::string> response;
    bool has_ended_requests = false;
    bool has_failed = false;
    bool awaits = false;
  };

  void take(const blindfetch_step& step) {
    Open& call = calls_.at(step.server);
    if (step.kind < BLINDFETCH_STEP_WAIT) {
      ASSERT_EQ(call.method.empty(), step.kind == BLINDFETCH_STEP_OPEN);
    }
    if (step.kind < BLINDFETCH_STEP_CLOSE) {
      ASSERT_FALSE(call.has_failed);
    }
    if (step.kind == BLINDFETCH_STEP_OPEN) call.method = step.method;
    if (step.kind == BLINDFETCH_STEP_OPEN && unopened_calls-- > 0) {
      call.has_failed = true;
      EXPECT_EQ(said(blindfetch_lookup_end(lookup_, step.server, 14, "no route")), "");
    }
    if (step.kind == BLINDFETCH_STEP_SEND)
      send(*servers_[step.server], call, string_of(step.message));
    if (step.kind == BLINDFETCH_STEP_END_REQUESTS) call.has_ended_requests = true;
    if (step.kind == BLINDFETCH_STEP_END_REQUESTS && call.stream) call.stream->end_writes();
    if (step.kind == BLINDFETCH_STEP_RECEIVE) call.awaits = true;
    if (step.kind == BLINDFETCH_STEP_CLOSE) call = {};
    if (step.kind != BLINDFETCH_STEP_WAIT) return;
    const auto awaited = std::ranges::find_if(calls_, &Open::awaits);
    if (awaited != calls_.end()) {
      answer(static_cast<size_t>(awaited - calls_.begin()));
      return;
    }
    if (step.wait_ms < 0) throw std::logic_error("it waits for nothing");
    std::this_thread::sleep_for(std::chrono::milliseconds(step.wait_ms));
  }

  template <class Message>
  static Message parsed(const std::string& bytes) {
    Message message;
    EXPECT_TRUE(message.ParseFromString(bytes));
    return message;
  }

  static void send(Connection& server, Open& call, const std::string& message) {
    if (call.method == "/blindfetch.v1.Pir/Describe") {
      call.response = server.describe(parsed<v1::DescribeRequest>(message)).SerializeAsString();
    } else if (call.method == "/blindfetch.v1.Pir/Evaluate") {
      call.response = server.evaluate(parsed<v1::EvaluateRequest>(message)).SerializeAsString();
    } else if (call.stream) {
      call.stream->write(parsed<v1::FetchRequest>(message).frame());
    } else if (call.method == "/blindfetch.v1.Pir/Fetch") {
      call.stream = server.fetch(parsed<v1::FetchRequest>(message).open());
    }
  }

  void answer(size_t server) {
    Open& call = calls_[server];
    call.awaits = false;
    EXPECT_TRUE(call.stream || call.has_ended_requests);
    if (busy_calls > 0) {
      --busy_calls;
      EXPECT_EQ(said(blindfetch_lookup_end(lookup_, server, 8, "busy")), "");
      return;
    }
    if (const std::optional<v1::Frame> frame = call.stream ? call.stream->read() : std::nullopt) {
      v1::FetchResponse response;
      *response.mutable_frame() = *frame;
      call.response = response.SerializeAsString();
    }
    const std::optional<std::string> response = std::exchange(call.response, std::nullopt);
    EXPECT_EQ(said(response ? blindfetch_lookup_receive(lookup_, server, bytes_in(*response))
                            : blindfetch_lookup_end(lookup_, server, 0, nullptr)),
              "");
  }

  Connections servers_;
  std::vector<Open> calls_;
  blindfetch_lookup* lookup_ = nullptr;
};

class CarriedUnder : public ::testing::TestWithParam<const char*> {};

TEST_P(CarriedUnder, ALookUpNeedsNoNetworkOfItsOwn) {
  LocalServer server;
  server.registry.set_secret(owner_secret());
  server.publish(build("t.csv", numbered_csv(300), with_hiding()), {GetParam()});
  Carrier carrier(server.parties());
  carrier.busy_calls = 1;
  const Asked asked = carrier.look_up({{"scheme", GetParam()}, {"wait", "60"}}, "key7");
  ASSERT_EQ(asked.error, "");
  EXPECT_EQ(string_of(asked.results->answers[0].cells[1]), "value7");
}

INSTANTIATE_TEST_SUITE_P(Schemes, CarriedUnder,
                         ::testing::Values("lwe", "seal", "goldberg", "cip", "hybrid", "trivial"),
                         [](const auto& info) { return std::string(info.param); });

TEST_F(CInterface, ACarriedLookUpHasItsCallerKeepTheSerials) {
  const KeyPair pair(folder_, "key");
  const auto key = std::make_shared<const ed25519::SigningKey>(read_signing_key(pair.private_path));
  LocalServer server;
  const auto publish = [&](size_t rows) {
    Snapshot version = build("t.csv", numbered_csv(rows), {.signing_key = key});
    version.head = sign_head(version, *key, "test",
                             std::chrono::system_clock::now() + std::chrono::hours(rows),
                             std::chrono::hours(1));
    server.publish(version, {"trivial"});
  };
  const NamedValues trust{{"publisher-key-pem", read_file(pair.public_path)}, {"max-lag", "0"}};
  Carrier carrier(server.parties());
  publish(2);
  EXPECT_EQ(carrier.look_up(trust, "key0").error, "");
  publish(1);
  EXPECT_THAT(carrier.look_up(trust, "key0").error, HasSubstr("was seen here"));
  carrier.serials.pop_back();
  EXPECT_EQ(carrier.look_up(trust, "key0").error, "");
  EXPECT_THAT(carrier.look_up({{"publisher-key", pair.public_path}}, "key0").error,
              HasSubstr("give publisher-key-pem"));
  EXPECT_THAT(carrier.look_up({{"tls", "true"}}, "key0").error, HasSubstr("cannot honour tls"));
  carrier.unopened_calls = 1;
  EXPECT_THAT(carrier.look_up({}, "key0").error, HasSubstr("no route"));
  carrier.busy_calls = 1;
  EXPECT_THAT(carrier.look_up({{"patience", "0"}}, "key0").error, StartsWith("3: "));
}

}  // namespace
}  // namespace blindfetch::testing
