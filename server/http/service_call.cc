#include "server/http/service_call.h"

#include "base/text.h"

namespace blindfetch::http {
namespace {

// A connection takes about this much by being open, so a small request needs no room in the queue.
constexpr size_t kUncountedBodyBytes = 16 * kKiB;

Clock::time_point timeout_of(const RequestHead& head) {
  const std::string_view text = head.header("connect-timeout-ms");
  if (text.empty()) return Clock::time_point::max();
  const std::optional<uint64_t> milliseconds = from_decimal(text);
  if (!milliseconds || text.size() > 10) {
    fail(ErrorKind::kInput, "Connect-Timeout-Ms is not a number of at most 10 digits");
  }
  return Clock::now() + std::chrono::milliseconds(*milliseconds);
}

}  // namespace

grpc::Status oversized_body(uint64_t most_bytes) {
  return {grpc::StatusCode::INVALID_ARGUMENT,
          "oversized request: its body may have at most " + format_size(most_bytes)};
}

ServiceCall::ServiceCall(const Context& context, bool is_counted)
    : service_(context.service),
      patience_(service_.limits().idle),
      method_(context.method),
      codec_(context.codec),
      most_body_bytes_(context.most_body_bytes) {
  const RequestHead& head = context.head;
  refuse_unless_ok(service_.attempt([&] {
    if (is_counted) {
      AdmissionController::Admitted admitted = service_.admission().admit_stream(head.caller);
      place_ = std::move(admitted.place);
      flow_ = std::move(admitted.flow);
      client_ = admitted.client;
    } else {
      service_.admission().admit_call(head.caller);
    }
    timeout_ = timeout_of(head);
  }));
  for (const char* name : {"content-encoding", "connect-content-encoding"}) {
    if (const std::string encoding = ascii_lower(head.header(name));
        !encoding.empty() && encoding != "identity") {
      refuse_unless_ok({grpc::StatusCode::UNIMPLEMENTED, "the only encoding is identity"});
    }
  }
}

ServiceCall::~ServiceCall() {
  if (!has_ended_) service_.metrics().count_call(method_, grpc::Status::CANCELLED);
}

void ServiceCall::refuse_unless_ok(const grpc::Status& status) {
  if (!status.ok() && !refusal_) refusal_ = status;
}

void ServiceCall::take_body(ByteView bytes) {
  body_bytes_ += bytes.size();
  if (body_bytes_ > most_body_bytes_) refuse_unless_ok(oversized_body(most_body_bytes_));
  if (!refusal_) append(body_, bytes);
}

void ServiceCall::end_body() {
  has_whole_body_ = true;
  body_end_ = Clock::now();
}

// What has come is counted, and not what was announced, so a few bytes cannot take up the queue.
void ServiceCall::count_body() {
  if (dropped_ > 0 && dropped_ >= unread().size()) {
    body_ = Bytes(unread().begin(), unread().end());
    dropped_ = 0;
  }
  if (std::exchange(counted_bytes_, body_.size()) == body_.size()) return;
  body_counted_ = {};
  if (body_.size() <= kUncountedBodyBytes) return;
  body_counted_ = service_.registry().batcher().queue().hold_waiting(body_.size());
}

std::optional<ResponsePart> ServiceCall::poll(Clock::time_point now, const Waker& wake) try {
  if (refusal_) return fail_with(*refusal_);
  if (now >= timeout_) {
    return fail_with(
        {grpc::StatusCode::DEADLINE_EXCEEDED, "the call passed its Connect-Timeout-Ms"});
  }
  if (!wants_body()) note_progress(now);
  std::optional<ResponsePart> part = serve(now, wake);
  if (!has_ended_) count_body();
  if (part || now < deadline()) return part;
  return fail_with({grpc::StatusCode::DEADLINE_EXCEEDED, "the request came too slowly"});
} catch (const std::exception&) {
  return fail_with(service_.metrics().failure());
}

void ServiceCall::read_request(google::protobuf::Message& request) {
  ByteView message = unread();
  drop(message.size());
  if (codec_ == Codec::kStream) {
    const std::optional<ByteView> inner = enveloped_message(message, most_body_bytes_);
    if (!inner || kEnvelopeBytes + inner->size() != message.size()) {
      fail(ErrorKind::kInput, "malformed request: its body is not one whole message");
    }
    message = *inner;
  }
  decode(message, codec_ == Codec::kUnaryJson, request);
}

ResponsePart ServiceCall::respond(const google::protobuf::Message& response) {
  const bool is_json = codec_ == Codec::kUnaryJson;
  return finish({.headers = {{"Content-Type", is_json ? kJsonType : kProtoType}},
                 .data = {shared_text(encode(response, is_json))}},
                grpc::Status::OK);
}

ResponsePart ServiceCall::stream(std::vector<SharedBytes> data, Reservation room, bool is_last) {
  ResponsePart part{.headers = {{"Content-Type", kStreamType}},
                    .data = std::move(data),
                    .held = {std::move(room)},
                    .is_last = is_last};
  if (!is_last) return part;
  part.data.push_back(shared_text(end_of_stream(grpc::Status::OK, Clock::now() - body_end_)));
  return finish(std::move(part), grpc::Status::OK);
}

ResponsePart ServiceCall::fail_with(const grpc::Status& error) {
  if (codec_ != Codec::kStream) return finish(error_response(error), error);
  return finish({.headers = {{"Content-Type", kStreamType}},
                 .data = {shared_text(end_of_stream(error, std::nullopt))}},
                error);
}

ResponsePart ServiceCall::finish(ResponsePart last, const grpc::Status& outcome) {
  has_ended_ = true;
  service_.metrics().count_call(method_, outcome);
  last.held.push_back(std::exchange(place_, {}));
  return last;
}

}  // namespace blindfetch::http
