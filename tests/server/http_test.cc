// The HTTP port, over real connections on loopback.
#include "tests/support/http.h"

#include <gmock/gmock.h>

#include "schemes/api/scheme_client.h"
#include "schemes/lwe/params.h"
#include "server/network_server.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/remote_server.h"

namespace blindfetch::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kHealth = "GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n";

class Http : public ::testing::Test {
 protected:
  void start(const ServiceLimits& limits = {}, const std::string& scheme = "lwe",
             SharedDatabase database = nullptr) {
    database_ = database ? std::move(database) : build("t.csv", numbered_csv(3000));
    local_.publish(database_, {scheme});
    options_.address = Address{"127.0.0.1", 0};
    server_ = std::make_unique<NetworkServer>(Address{"127.0.0.1", 0}, local_.registry,
                                              ServiceOptions{limits, {}, options_});
    server_->start_serving();
    const v1::Database described = local_.describe({}).databases(0);
    open_ = open_message(described, described.offers(0));
  }

  HttpSocket dial() const { return HttpSocket(server_->http_address().value_or(Address())); }
  HttpResponse ask(std::string_view request) const { return dial().ask(request); }

  lwe::Params params() const {
    return lwe::Params::parse(database_->manifest(), open_.offer().parameters());
  }

  // Any small numbers are a query.
  std::string query(char fill = 1) const {
    std::string bytes(params().query_bytes(), 0);
    bytes.replace(params().key_bytes(), 4, 4, fill);
    return bytes;
  }

  // Returns the data of each message of a Fetch call that ended well.
  static std::vector<std::string> replies_in(const HttpResponse& response) {
    EXPECT_THAT(response.end(), AllOf(HasSubstr("server-timing"), Not(HasSubstr("error"))));
    std::vector<std::string> replies;
    for (const std::string& message : response.messages()) {
      v1::FetchResponse parsed;
      EXPECT_TRUE(parsed.ParseFromString(message));
      if (parsed.frame().offset() == 0) replies.emplace_back();
      replies.back() += parsed.frame().data();
    }
    return replies;
  }

  LocalServer local_{plain_cpu(), {}, {kGiB}};
  SharedDatabase database_;
  http::Options options_;
  std::unique_ptr<NetworkServer> server_;
  v1::Open open_;
};

TEST_F(Http, DescribeIsTheSameAsOverGrpc) {
  start();
  const HttpResponse response = ask(post("Describe", ""));
  v1::DescribeResponse parsed;
  ASSERT_TRUE(parsed.ParseFromString(response.body));
  EXPECT_EQ(parsed.databases(0).SerializeAsString(),
            connect(server_->address())->describe({}).databases(0).SerializeAsString());
  EXPECT_THAT(response.head,
              AllOf(HasSubstr("Content-Type: application/proto"), HasSubstr("no-store")));

  const std::string json = "Content-Type: Application/JSON; charset=utf-8\r\n";
  EXPECT_THAT(ask(post("Describe", R"({"database": "none", "later": 1})", json)).body,
              HasSubstr(R"("otherDatabases":["test"])"));
  for (const std::string bad : {"{", "[]", R"({"database": 5})", "{\"database\": \"\xFF\"}"}) {
    const HttpResponse refused = ask(post("Describe", bad, json));
    EXPECT_EQ(refused.status, 400) << bad;
    EXPECT_THAT(refused.body, HasSubstr(R"("code":"invalid_argument")"));
  }
}

TEST_F(Http, RepliesAreThoseOfGrpcAndAConnectionCarriesMany) {
  start();
  const std::vector<std::string> queries{query(1), query(2), query(3)};
  const auto stream = connect(server_->address())->fetch(open_);
  std::vector<std::string> expected{stream->receive({0, v1::KIND_PREAMBLE})};
  for (uint32_t i = 0; i < queries.size(); ++i) {
    stream->send({i, v1::KIND_QUERY}, bytes_of(queries[i]));
    expected.push_back(stream->receive({i, v1::KIND_REPLY}));
  }
  ASSERT_NE(expected[1], expected[2]);
  HttpSocket socket = dial();
  const std::string request = post("Fetch", fetch_body(open_, queries));
  socket.send(request + "\r\n" + kHealth + request);
  EXPECT_EQ(replies_in(socket.receive()), expected);
  EXPECT_EQ(socket.receive().body, "SERVING\n");
  EXPECT_EQ(replies_in(socket.receive()), expected);
}

TEST_F(Http, ALongResponseComesInChunksOrUntilTheConnectionCloses) {
  start({}, "trivial", build_array(random_bytes(3 * kMiB), 256));
  const std::vector<std::string> slots{std::string(text_of(database_->slots().all()))};
  std::string request = post("Fetch", fetch_body(open_));
  const HttpResponse chunked = ask(request);
  EXPECT_THAT(chunked.head, HasSubstr("chunked"));
  EXPECT_TRUE(replies_in(chunked) == slots);
  const HttpResponse plain = ask(request.replace(request.find("1.1"), 3, "1.0"));
  EXPECT_THAT(plain.head, AllOf(Not(HasSubstr("chunked")), HasSubstr("Connection: close")));
  EXPECT_TRUE(replies_in(plain) == slots);
}

TEST_F(Http, ABodyMayComeInChunksAfterContinue) {
  start();
  const std::string body = fetch_body(open_, {query()});
  HttpSocket socket = dial();
  EXPECT_EQ(socket
                .ask("POST /blindfetch.v1.Pir/Fetch?x HTTP/1.1\r\nExpect: "
                     "100-continue\r\nTransfer-Encoding: "
                     "chunked\r\nContent-Type: application/connect+proto\r\n\r\n")
                .status,
            100);
  for (size_t start = 0; start < body.size(); start += 1000) {
    const std::string chunk = body.substr(start, 1000);
    socket.send(concat(std::hex, chunk.size(), "\r\n", chunk, "\r\n"));
  }
  EXPECT_EQ(replies_in(socket.ask("0\r\n\r\n")), replies_in(ask(post("Fetch", body))));
}

TEST_F(Http, ACatalogIsStreamedAndAStaleVersionIsRefused) {
  start({}, "trivial", build_files({{"a", "1"}, {"b", "22"}}));
  v1::CatalogRequest request;
  request.set_database("test");
  request.set_version(open_.version());
  v1::CatalogResponse piece;
  ASSERT_TRUE(piece.ParseFromString(ask(post("Catalog", enveloped(request))).messages().at(0)));
  EXPECT_EQ(piece.data(), text_of(database_->catalog().all()));
  EXPECT_THAT(ask(post("Catalog", enveloped(request) + enveloped(request))).end(),
              HasSubstr("one whole message"));
  request.set_version("another");
  const HttpResponse stale = ask(post("Catalog", enveloped(request)));
  EXPECT_EQ(stale.status, 200);
  EXPECT_THAT(stale.end(), HasSubstr("failed_precondition"));
}

// None sends a whole request, and the server would wait an hour.
TEST_F(Http, WhatIsMalformedOrOversizedIsRefusedAtOnce) {
  start({.idle = 3h});
  const std::string fetch =
      "POST /blindfetch.v1.Pir/Fetch HTTP/1.1\r\nContent-Type: application/connect+proto\r\n";
  const std::string chunked = fetch + "Transfer-Encoding: chunked\r\n";
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {"\x16\x03\x01", 400, "HTTP/1.1"},
      {"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", 400, "HTTP/1.1"},
      {"GET /healthz HTTP/1.1\r\nBad Name: 1\r\n\r\n", 400, "malformed"},
      {"GET /healthz HTTP/1.1\r\nLong: " + std::string(17 * kKiB, 'x'), 431, "16 KiB"},
      {"GET /" + std::string(9 * kKiB, 'x') + " HTTP/1.1\r\nLong: " + std::string(9 * kKiB, 'x') +
           "\r\n\r\n",
       431, "16 KiB"},
      {fetch + "Content-Length: -1\r\n\r\n", 400, "malformed"},
      {fetch + "Content-Length: 1\r\nContent-Length: 2\r\n\r\n", 400, "malformed"},
      {chunked + "Content-Length: 9\r\n\r\n", 400, "malformed"},
      {fetch + "Transfer-Encoding: gzip\r\n\r\n", 400, "chunked"},
      {fetch + "Transfer-Encoding: gzip, chunked\r\n\r\n", 400, "chunked"},
      {chunked + "\r\nzz\r\n", 400, "malformed"},
      {chunked + "\r\n1;" + std::string(17 * kKiB, 'x'), 400, "malformed"},
      {post_head("Describe", kMiB), 413, "64 KiB"},
      {post_head("Fetch", kGiB), 413, "128 MiB"},
      {"POST /blindfetch.v1.Pir/Describe HTTP/1.1\r\nContent-Type: "
       "application/proto\r\nTransfer-Encoding: chunked\r\n\r\nffffff\r\n" +
           std::string(65 * kKiB, 'x'),
       400, "64 KiB"},
      {post_head("Describe", 9, "Content-Encoding: gzip\r\n"), 501, "identity"},
      {post_head("Describe", 9, "Connect-Timeout-Ms: soon\r\n"), 400, "Connect-Timeout-Ms"},
      {post_head("Describe", 9, "Connect-Timeout-Ms: 20\r\n"), 504, "deadline_exceeded"},
      {post_head("Fetch", 9, "Content-Type: text/plain\r\n"), 415, "application/connect+proto"},
      {post_head("Probe", 9), 404, "unimplemented"},
      {"GET /blindfetch.v1.Pir/Describe HTTP/1.1\r\n\r\n", 405, "POST"},
      {"GET / HTTP/1.1\r\n\r\n", 404, "not_found"},
      {post_head("Fetch", 99) + "\x01", 200, "compressed"},
      {post_head("Fetch", 9 * kMiB) + std::string("\0\0\x10\0\x01", 5), 200, "oversized"},
      {post_head("Fetch", 99) + std::string("\0\0\0\0\x01\xFF", 6), 200, "not a FetchRequest"},
      {post_head("Fetch", 9 * kMiB) + fetch_body(open_, {std::string(2 * kMiB, 0)}), 200,
       "oversized query"},
      {post("Fetch", ""), 200, "before it was opened"},
      {post("Fetch", fetch_body(open_, {query()}).substr(0, 1000)), 200, "within a message"}};
  for (const auto& [request, status, text] : cases) {
    const HttpResponse response = ask(request);
    EXPECT_EQ(response.status, status) << request.substr(0, 150);
    EXPECT_THAT(response.body, HasSubstr(text)) << request.substr(0, 150);
  }
}

TEST_F(Http, ABodyThatWasNotReadIsNeverTakenForARequest) {
  start();
  HttpSocket socket = dial();
  EXPECT_EQ(socket.ask(post("Probe", kHealth)).status, 404);
  EXPECT_EQ(socket.receive().status, 0);
}

TEST_F(Http, ARefusalArrivesThoughMegabytesFollowIt) {
  start();
  open_.set_version("another");
  HttpSocket socket = dial();
  EXPECT_TRUE(socket.send(post("Fetch", fetch_body(open_, {std::string(20 * kMiB, 0)}))));
  EXPECT_THAT(socket.receive().end(), HasSubstr("failed_precondition"));
}

TEST_F(Http, ATrickleKeepsNoRequestOpen) {
  start({.idle = 450ms});
  const auto trickle = [&](const std::string& first) {
    HttpSocket socket = dial();
    socket.send(first);
    for (size_t i = 0; i < 6000 && !socket.has_response(); ++i) {
      socket.send("x");
      std::this_thread::sleep_for(10ms);
    }
    EXPECT_TRUE(socket.has_response());
    return socket.receive();
  };
  EXPECT_EQ(trickle("GET /healthz HTTP/1.1\r\nSlow: ").status, 408);
  EXPECT_EQ(trickle(post_head("Describe", 60000)).status, 504);
  EXPECT_THAT(trickle(post("Fetch", fetch_body(open_, {query()})).substr(0, 1000)).end(),
              HasSubstr("too slowly"));
  EXPECT_EQ(dial().receive().status, 0);
}

TEST_F(Http, AClientThatDoesNotReadLosesItsStream) {
  start({.streams = 1, .idle = 300ms}, "trivial", build_array(random_bytes(24 * kMiB), 4096));
  const HttpSocket deaf = dial();
  deaf.send(post("Fetch", fetch_body(open_)));
  await([&] { return deaf.has_response(); });
  await([&] { return ask(post("Catalog", "")).end().find("open streams") == std::string::npos; });
  await([&] { return local_.batcher.queued_bytes() == 0; });
}

TEST_F(Http, APostHoldsOneWindowAtMost) {
  start();
  std::vector<std::string> queries(params().window(), query());
  EXPECT_EQ(replies_in(ask(post("Fetch", fetch_body(open_, queries)))).size(), 1 + queries.size());
  queries.push_back(query());
  EXPECT_THAT(ask(post("Fetch", fetch_body(open_, queries))).end(), HasSubstr("window"));
}

TEST_F(Http, WhatHasComeCountsAgainstTheQueueUntilItsClientGoes) {
  start({}, "trivial");
  {
    const HttpSocket socket = dial();
    socket.send(post_head("Fetch", 9 * kMiB) + std::string("\0\0\x10\0\0", 5) +
                std::string(100000, 0));
    await([&] { return local_.batcher.queued_bytes() == 100005; });
  }
  await([&] { return local_.batcher.queued_bytes() == 0; });
}

TEST_F(Http, AQueryWaitsForRoomInTheQueue) {
  start({.idle = 3h});
  const std::string request = post("Fetch", fetch_body(open_, {query(1), query(2)}));
  const std::vector<std::string> expected = replies_in(ask(request));
  await([&] { return local_.batcher.queued_bytes() == 0; });
  auto whole_queue = local_.batcher.queue().claim(kGiB, Urgency::kQuery, 0);
  const uint64_t held = local_.batcher.queued_bytes();
  {
    const HttpSocket gone = dial();
    gone.send(request);
    await([&] { return local_.batcher.queued_bytes() >= held + query().size(); });
  }
  await([&] { return local_.batcher.queued_bytes() == held; });
  HttpSocket socket = dial();
  socket.send(request);
  await([&] { return local_.batcher.queued_bytes() >= held + query().size(); });
  whole_queue = nullptr;
  EXPECT_EQ(replies_in(socket.receive()), expected);
}

// The first query is admitted, and no further one could be until its reply has gone.
TEST_F(Http, ARequestNeverWaitsForRoomThatItHoldsItself) {
  start({.idle = 3h});
  const std::string request = post("Fetch", fetch_body(open_, std::vector(30, query())));
  const std::vector<std::string> expected = replies_in(ask(request));
  await([&] { return local_.batcher.queued_bytes() == 0; });
  const auto others = local_.batcher.queue().claim(kGiB / 8 * 3, Urgency::kQuery, 0);
  EXPECT_EQ(replies_in(ask(request)), expected);
}

TEST_F(Http, PaddingCountsWhileItsMessageWaits) {
  start({.idle = 3h});
  const auto whole_queue = local_.batcher.queue().claim(kGiB, Urgency::kQuery, 0);
  v1::FetchRequest padded;
  *padded.mutable_frame() = FrameSlice({0, v1::KIND_QUERY}, 0, 1).frame;
  padded.mutable_frame()->set_data("x");
  v1::FetchRequest::GetReflection()->MutableUnknownFields(&padded)->AddLengthDelimited(
      99, std::string(900000, 0));
  const HttpSocket socket = dial();
  socket.send(post("Fetch", fetch_body(open_) + enveloped(padded)));
  await([&] { return local_.batcher.queued_bytes() > kGiB + 900000; });
}

TEST_F(Http, AQueryThatGetsNoRoomIsRefused) {
  start({.idle = 900ms});
  const auto whole_queue = local_.batcher.queue().claim(kGiB, Urgency::kQuery, 0);
  EXPECT_THAT(ask(post("Fetch", fetch_body(open_, {query()}))).end(), HasSubstr("queue is full"));
}

TEST_F(Http, BothPortsShareTheLimitsOnAClient) {
  start({.client_streams = 1, .rate = 0.01});
  const auto client = connect(server_->address());
  const auto stream = client->fetch(open_);
  stream->read();
  EXPECT_THAT(ask(post("Fetch", fetch_body(open_))).end(),
              AllOf(HasSubstr("resource_exhausted"), HasSubstr("this client")));
  for (size_t i = 0; i < 14; ++i) EXPECT_EQ(ask(post("Describe", "")).status, 200);
  EXPECT_EQ(ask(post("Describe", "")).status, 429);
  EXPECT_THAT([&] { client->describe({}); }, fails(ErrorKind::kUnavailable, "calls a second"));
}

TEST_F(Http, BothPortsShareTheLimitOnConnections) {
  start({.connections = 1});
  HttpSocket held = dial();
  EXPECT_EQ(held.ask(kHealth).status, 200);
  EXPECT_EQ(ask(kHealth).status, 0);
  EXPECT_THAT([&] { connect(server_->address())->describe({}); },
              fails(ErrorKind::kUnavailable, "may be full"));
}

TEST_F(Http, CallsNeedATokenAndHealthDoesNot) {
  start();
  server_->set_tokens({"0123456789abcdef"});
  EXPECT_EQ(ask(post("Describe", "")).status, 401);
  EXPECT_EQ(ask(post("Describe", "", "Authorization: Bearer 0123456789abcdeX\r\n")).status, 401);
  EXPECT_THAT(ask(post("Fetch", fetch_body(open_))).end(), HasSubstr("unauthenticated"));
  EXPECT_EQ(ask(post("Describe", "", "authorization: Bearer 0123456789abcdef\r\n")).status, 200);
  EXPECT_EQ(ask(kHealth).status, 200);
}

TEST_F(Http, OnlyNamedOriginsMayAsk) {
  options_.allowed_origins = {http::parse_origin(" HTTPS://App.example.org:443/")};
  start();
  const auto from = [&](const std::string& origin, const std::string& more = "") {
    return ask(post("Describe", "", "Origin: " + origin + "\r\n" + more));
  };
  EXPECT_THAT(from("https://app.example.org").head,
              AllOf(HasSubstr(" 200 "), HasSubstr("Allow-Origin: https://app.example.org\r\n"),
                    Not(HasSubstr("Credentials"))));
  for (const char* other :
       {"null", "http://app.example.org", "https://app.example.org.invalid", "http://test"}) {
    EXPECT_THAT(from(other).head, AllOf(HasSubstr(" 403 "), Not(HasSubstr("Access-Control"))))
        << other;
  }
  EXPECT_EQ(from("https://test", "Sec-Fetch-Site: same-origin\r\n").status, 200);
  EXPECT_EQ(from("https://test", "Sec-Fetch-Site: same-site\r\n").status, 403);
  const std::string preflight = "OPTIONS /blindfetch.v1.Pir/Fetch HTTP/1.1\r\nOrigin: https://";
  EXPECT_THAT(ask(preflight + "app.example.org\r\n\r\n").head,
              AllOf(HasSubstr(" 204 "), HasSubstr("Allow-Origin"), HasSubstr("Authorization")));
  EXPECT_EQ(ask(preflight + "other.example.org\r\n\r\n").status, 403);
  for (const char* bad :
       {"", "example.org", "https://a/b", "https://*.example.org", "null", "https://a,https://b"}) {
    EXPECT_THAT([&] { http::parse_origin(bad); }, fails(ErrorKind::kInput, "not an origin")) << bad;
  }
}

TEST_F(Http, ALookUpThatHasBegunFinishesWhileTheServerStops) {
  start();
  const std::string request = post("Fetch", fetch_body(open_, {query()}));
  const std::vector<std::string> expected = replies_in(ask(request));
  await([&] { return local_.batcher.queued_bytes() == 0; });
  std::optional<HttpSocket> other = dial();
  std::optional<HttpSocket> begun = dial();
  EXPECT_EQ(other->ask(kHealth).status, 200);
  begun->send(request.substr(0, request.size() - 1));
  await([&] { return local_.batcher.queued_bytes() > 0; });
  const std::jthread stopper([&] {
    server_->drain();
    server_ = nullptr;
  });
  await([&] { return other->ask(kHealth).status == 503; });
  EXPECT_EQ(other->ask(post("Describe", "")).status, 503);
  EXPECT_EQ(replies_in(begun->ask(request.substr(request.size() - 1))), expected);
  other.reset();
  begun.reset();
}

TEST_F(Http, ManyClientsAtOnceEachGetTheirOwnReplies) {
  start();
  std::vector<std::jthread> clients;
  for (char fill = 1; fill <= 8; ++fill) {
    const std::string request = post("Fetch", fetch_body(open_, {query(fill)}));
    clients.emplace_back([this, request, expected = replies_in(ask(request))] {
      HttpSocket socket = dial();
      for (size_t i = 0; i < 3; ++i) {
        dial().send(request);  // and hangs up
        EXPECT_TRUE(replies_in(socket.ask(request)) == expected);
      }
    });
  }
}

}  // namespace
}  // namespace blindfetch::testing
