// What a client sends to the HTTP port.
#include "schemes/api/scheme_client.h"
#include "server/http/session.h"
#include "tests/fuzz/targets.h"
#include "tests/support/http.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

struct HttpService {
  HttpService() {
    server.publish(build_files({{"a", "1"}, {"b", "22"}}), {"chor", "trivial"});
    service.prepared = true;
  }

  LocalServer server;
  AdmissionController admission{{}};
  Metrics metrics{server.registry, [] { return Metrics::Service{}; }};
  PirService service{server.registry, {}, admission, metrics};
  http::Router router{service,
                      {.allowed_origins = {"https://a"}, .files = {{"/", "text/html", "page"}}},
                      [] { return true; }};
};

// The first byte says in what pieces the rest comes. After those, the client falls silent.
void converse(const HttpService& served, std::string_view input) {
  if (input.empty()) return;
  const size_t piece =
      1 + (size_t{static_cast<uint8_t>(input[0])} * static_cast<uint8_t>(input[0]));
  input.remove_prefix(1);
  http::Clock::time_point now = http::Clock::now();
  http::Session session(served.router, {"ipv4:127.0.0.1:0", ""}, [] {}, now);
  using Next = http::Session::Next;
  for (Next next = session.advance(now); next != Next::kClose; next = session.advance(now)) {
    if (next != Next::kRead) continue;
    if (input.empty()) now = std::max(now, session.deadline());
    session.receive(bytes_of(input.substr(0, piece)));
    input.remove_prefix(std::min(piece, input.size()));
  }
}

}  // namespace

FuzzTarget http_target() {
  const auto served = std::make_shared<HttpService>();
  const v1::Database described = served->server.describe({}).databases(0);
  v1::CatalogRequest catalog;
  catalog.set_database(described.name());
  catalog.set_version(described.manifest().version());
  const std::string chunked =
      "\x02POST /blindfetch.v1.Pir/Describe HTTP/1.1\r\nExpect: 100-continue\r\nContent-Type: "
      "application/proto\r\nTransfer-Encoding: chunked\r\n\r\n2;a=b\r\n\x20\x01\r\n0\r\nA: "
      "b\r\n\r\nHEAD / HTTP/1.0\r\n\r\n";
  return {{"\x05" + post("Fetch", fetch_body(open_message(described, described.offers(0)),
                                             {"\x01", "\x01"})),
           "\xFF" + post("Fetch", fetch_body(open_message(described, described.offers(1))),
                         "Origin: https://a\r\n"),
           "\xFF" + post("Catalog", enveloped(catalog), "Connect-Timeout-Ms: 900\r\n") +
               post("Evaluate", ""),
           "\x09" + post("Describe", R"({"database":"test","withVersions":true})",
                         "Content-Type: application/json\r\n"),
           chunked},
          [served](std::string_view input) {
            converse(*served, input);
            require(served->admission.open_streams() == 0, "a closed connection has no stream");
          }};
}

}  // namespace blindfetch::testing
