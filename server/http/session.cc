#include "server/http/session.h"

#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/chunk_encode.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/write.hpp>
#include <sstream>

#include "base/text.h"
#include "server/http/connect.h"

namespace blindfetch::http {
namespace {

namespace beast_http = boost::beast::http;

constexpr uint32_t kMostHeadBytes = 16 * kKiB;

std::string_view standard_view(boost::beast::string_view text) {
  return {text.data(), text.size()};
}

}  // namespace

// One request and its response.
class Session::Exchange {
 public:
  Exchange() {
    parser.header_limit(kMostHeadBytes);
    parser.body_limit(UINT64_MAX);  // each method has its own
  }

  // Parses some of `input`, removes that, and returns whether it was any. A fault goes to `error`.
  bool parse(Bytes& input) {
    if (input.empty()) return false;
    const bool is_in_head = !parser.is_header_done();
    const size_t used = parser.put(boost::asio::buffer(input), error);
    input.erase(input.begin(), input.begin() + static_cast<ptrdiff_t>(used));
    const size_t incomplete = error == beast_http::error::need_more ? input.size() : 0;
    if (error == beast_http::error::need_more) error = {};
    // The parser limits only parts of the head, and neither a chunk's line nor the trailers.
    head_bytes = is_in_head ? head_bytes + used : 0;
    if (head_bytes + incomplete > kMostHeadBytes) error = beast_http::error::header_limit;
    return used > 0;
  }

  // Parses as much of the body as `input` has, and returns whether the call has anything new.
  bool feed_call(Bytes& input) {
    Bytes body(input.size());
    parser.get().body() = {body.data(), body.size(), true};
    parser.eager(true);
    const bool has_parsed = !parser.is_done() && parse(input);
    route.call->take_body(ByteView(body).first(body.size() - parser.get().body().size));
    if (parser.is_done()) route.call->end_body();
    return has_parsed || parser.is_done();
  }

  std::string_view header(std::string_view name) const {
    return standard_view(parser.get()[boost::beast::string_view(name.data(), name.size())]);
  }

  // Only chunks can say where a body ends. A parser that ignored another coding would take that
  // body for the next request.
  bool has_unknown_framing() const {
    return parser.get().count(beast_http::field::transfer_encoding) > (parser.chunked() ? 1 : 0) ||
           (parser.chunked() &&
            (ascii_lower(header("transfer-encoding")) != "chunked" || !is_recent()));
  }

  bool is_recent() const { return parser.get().version() >= 11; }

  // Returns the head of the response that starts with `first`, and chooses its framing.
  std::string response_head(const ResponsePart& first, uint64_t bytes) {
    is_chunked = !first.is_last && is_recent();
    keeps_alive = !error && parser.is_done() && parser.keep_alive() && is_recent() && !must_close;
    beast_http::response_header<> head;
    head.result(first.status);
    for (const Headers* headers : {&first.headers, &std::as_const(route.headers)}) {
      for (const auto& [name, value] : *headers) head.set(name, value);
    }
    head.set("Cache-Control", "no-store, no-transform");
    head.set("X-Content-Type-Options", "nosniff");
    if (first.is_last && first.status != 204) head.set("Content-Length", std::to_string(bytes));
    if (is_chunked) head.set("Transfer-Encoding", "chunked");
    if (!keeps_alive) head.set("Connection", "close");
    return concat(head);
  }

  beast_http::request_parser<beast_http::buffer_body> parser;
  boost::beast::error_code error;
  Route route;
  size_t head_bytes = 0;
  bool has_begun = false;     // whether any byte of the request has come
  bool is_continued = false;  // whether the client has been told to send its body
  bool must_close = false;
  bool has_written_head = false;
  bool is_chunked = false;
  bool keeps_alive = false;
  bool is_answered = false;
};

Session::Session(const Router& router, Peer peer, Waker wake, Clock::time_point now)
    : router_(router), peer_(std::move(peer)), wake_(std::move(wake)) {
  begin_exchange(now);
}

Session::~Session() = default;

void Session::begin_exchange(Clock::time_point now) {
  exchange_ = std::make_unique<Exchange>();
  input_.shrink_to_fit();
  deadline_ = now + router_.limits().idle;
}

void Session::receive(ByteView bytes) { append(input_, bytes); }

Session::Next Session::advance(Clock::time_point now) {
  output_ = {};
  if (exchange_->is_answered) {
    if (!exchange_->keeps_alive) return Next::kClose;
    begin_exchange(now);
  }
  return exchange_->route.call ? advance_call(now) : await_head(now);
}

Session::Next Session::await_head(Clock::time_point now) {
  Exchange& exchange = *exchange_;
  if (!exchange.has_begun) {
    // Some clients send an empty line after a body.
    input_.erase(input_.begin(), std::ranges::find_if(input_, [](uint8_t byte) {
                   return byte != '\r' && byte != '\n';
                 }));
  }
  if (!input_.empty() && !std::exchange(exchange.has_begun, true)) {
    // The parser may wait for a whole head, which a client that speaks TLS would never send.
    if (std::isalpha(input_[0]) == 0) {
      return refuse(400, "malformed request: this port speaks HTTP/1.1", now);
    }
    deadline_ = now + (router_.limits().idle / 3);
  }
  exchange.parse(input_);
  if (exchange.error == beast_http::error::header_limit) {
    return refuse(
        431, "oversized request: its head may have at most " + format_size(kMostHeadBytes), now);
  }
  if (exchange.error) {
    return refuse(
        400, "malformed request: " + exchange.error.message() + "; this port speaks HTTP/1.1", now);
  }
  if (!exchange.parser.is_header_done()) {
    if (now < deadline_) return Next::kRead;
    return exchange.has_begun ? refuse(408, "the request came too slowly", now) : Next::kClose;
  }
  if (exchange.has_unknown_framing()) {
    return refuse(400, "malformed request: the only Transfer-Encoding is chunked", now);
  }
  const std::string_view target = standard_view(exchange.parser.get().target());
  const boost::optional<uint64_t> length = exchange.parser.content_length();
  exchange.route = router_.route(
      {.method = standard_view(exchange.parser.get().method_string()),
       .path = target.substr(0, target.find('?')),
       .content_length = length ? std::optional(*length) : std::nullopt,
       .header = [&](std::string_view name) { return exchange.header(name); },
       .caller = {exchange.header("authorization"), peer_.certificate, peer_.address}});
  return exchange.route.call ? advance_call(now) : write(std::move(exchange.route.response), now);
}

Session::Next Session::advance_call(Clock::time_point now) {
  Exchange& exchange = *exchange_;
  Call& call = *exchange.route.call;
  for (;;) {
    if (std::optional<ResponsePart> part = call.poll(now, wake_))
      return write(std::move(*part), now);
    if (!call.wants_body()) return Next::kWait;
    const bool is_fed = exchange.feed_call(input_);
    if (exchange.error) return refuse(400, "malformed request: " + exchange.error.message(), now);
    if (!is_fed) break;
  }
  deadline_ = call.deadline();
  if (std::exchange(exchange.is_continued, true) || !exchange.is_recent() ||
      ascii_lower(exchange.header("expect")) != "100-continue") {
    return Next::kRead;
  }
  output_.data = {shared_text("HTTP/1.1 100 Continue\r\n\r\n")};
  return Next::kWrite;
}

Session::Next Session::refuse(unsigned status, const std::string& message, Clock::time_point now) {
  router_.count_bad_request();
  exchange_->must_close = true;
  const auto code =
      status == 408 ? grpc::StatusCode::DEADLINE_EXCEEDED : grpc::StatusCode::INVALID_ARGUMENT;
  return write(error_response({code, message}, status), now);
}

Session::Next Session::write(ResponsePart part, Clock::time_point now) {
  Exchange& exchange = *exchange_;
  uint64_t bytes = 0;
  for (const SharedBytes& piece : part.data) bytes += piece.size();
  std::string before;
  if (!std::exchange(exchange.has_written_head, true)) before = exchange.response_head(part, bytes);
  if (exchange.parser.get().method() == beast_http::verb::head) part.data.clear();
  if (exchange.is_chunked) {
    using boost::beast::buffers_to_string;
    before += buffers_to_string(beast_http::chunk_header(bytes));
    part.data.push_back(
        shared_text(buffers_to_string(beast_http::chunk_crlf()) +
                    (part.is_last ? buffers_to_string(beast_http::make_chunk_last()) : "")));
  }
  part.data.insert(part.data.begin(), shared_text(before));
  deadline_ = now + router_.limits().idle;
  if (exchange.route.call) deadline_ = std::max(deadline_, exchange.route.call->deadline());
  exchange.is_answered = part.is_last;
  if (part.is_last) exchange.route.call = nullptr;
  output_ = std::move(part);
  return Next::kWrite;
}

}  // namespace blindfetch::http
