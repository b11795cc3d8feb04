#include "server/http/methods.h"

#include "schemes/api/file_reply.h"
#include "server/fetch_handler.h"

namespace blindfetch::http {
namespace {

constexpr uint64_t kMostSmallBodyBytes = 64 * kKiB;
constexpr uint64_t kMostFetchBodyBytes = 128 * kMiB;

class DescribePost final : public ServiceCall {
 public:
  explicit DescribePost(const Context& context) : ServiceCall(context, false) {
    refuse_unless_ok(service_.status_for_describe());
  }

 private:
  std::optional<ResponsePart> serve(Clock::time_point /*now*/, const Waker& /*wake*/) override {
    if (!has_whole_body()) return std::nullopt;
    v1::DescribeRequest request;
    read_request(request);
    return respond(service_.registry().describe(request));
  }
};

class EvaluatePost final : public ServiceCall {
 public:
  explicit EvaluatePost(const Context& context) : ServiceCall(context, true) {}

 private:
  std::optional<ResponsePart> serve(Clock::time_point /*now*/, const Waker& wake) override {
    if (!has_whole_body()) return std::nullopt;
    if (!result_) {
      v1::EvaluateRequest request;
      read_request(request);
      result_ = service_.evaluate(std::move(request), client_);
    }
    const std::optional<v1::EvaluateResponse> response = result_->poll(wake);
    return response ? std::optional(respond(*response)) : std::nullopt;
  }

  std::shared_ptr<AsyncResult<v1::EvaluateResponse>> result_;
};

class CatalogPost final : public ServiceCall {
 public:
  explicit CatalogPost(const Context& context) : ServiceCall(context, true) {}

 private:
  std::optional<ResponsePart> serve(Clock::time_point /*now*/, const Waker& wake) override {
    if (!has_whole_body()) return std::nullopt;
    if (!catalog_) {
      v1::CatalogRequest request;
      read_request(request);
      const DatabaseRegistry& registry = service_.registry();
      catalog_ = std::make_unique<FileReply>(registry.batcher(), registry.catalog(request));
    }
    if (catalog_->size() == 0) return stream({}, {}, true);
    const std::optional<SharedBytes> part = catalog_->poll_part(wake);
    if (!part) return std::nullopt;
    sent_ += part->size();
    v1::CatalogResponse response;
    response.set_data(std::string(text_of(*part)));
    const std::string message = response.SerializeAsString();
    // The part holds its room in the queue.
    return stream({shared_text(envelope(message.size()) + message)}, Reservation([part] {}),
                  sent_ == catalog_->size());
  }

  std::unique_ptr<Reply> catalog_;
  uint64_t sent_ = 0;
};

// Each query starts as soon as it is whole and has room, and its reply waits for the end of the
// request. So the body is read on even while a message waits: otherwise calls that each held the
// room of one reply could wait for each other.
class FetchPost final : public ServiceCall {
 public:
  explicit FetchPost(const Context& context)
      : ServiceCall(context, true), handler_(service_, flow_) {}

 private:
  std::optional<ResponsePart> serve(Clock::time_point now, const Waker& wake) override {
    handler_.require_in_time(now);
    const bool has_taken_all = poll_take_requests(now, wake);
    if (has_whole_body() && handler_.owes_response()) wants_room_since_ = Clock::time_point::max();
    // The client can then try again, or elsewhere, before it gives the server up.
    if (now - (service_.limits().idle / 3) > wants_room_since_) throw QueueFull();
    if (!has_whole_body()) return std::nullopt;
    if (has_taken_all) {
      if (!unread().empty()) fail(ErrorKind::kInput, "malformed request: it ends within a message");
      handler_.end_requests();
    }
    std::optional<FetchHandler::Response> next = handler_.poll_response(wake);
    const bool is_last = has_taken_all && !handler_.owes_response();
    if (is_last) handler_.note_success();
    if (!next) return is_last ? std::optional(stream({}, {}, true)) : std::nullopt;
    const std::string prefix = next->frame.response_prefix();
    std::vector<SharedBytes>& data = next->frame.data;
    data.insert(data.begin(), shared_text(envelope(prefix.size() + next->frame.bytes) + prefix));
    return stream(std::move(data), std::move(next->room), is_last);
  }

  // Returns true once it has taken every whole request that has come.
  bool poll_take_requests(Clock::time_point now, const Waker& wake) {
    while (!unread().empty()) {
      if (handler_.has_had_whole_window()) {
        fail(ErrorKind::kInput,
             "oversized request: a POST may hold no more messages than its scheme's window");
      }
      const std::optional<ByteView> message = enveloped_message(unread(), kMiB);
      if (!message) break;
      const FetchRequestView request({&*message, 1});
      if (!handler_.poll_take(request, has_whole_body() ? Urgency::kReadAhead : Urgency::kSetup, 0,
                              wake)) {
        wants_room_since_ = std::min(wants_room_since_, now);
        note_progress(now);
        return false;
      }
      drop(request.wire_bytes());
      wants_room_since_ = Clock::time_point::max();
      patience_ = handler_.patience();
      if (handler_.take_progress()) note_progress(now);
    }
    return true;
  }

  FetchHandler handler_;
  Clock::time_point wants_room_since_ =
      Clock::time_point::max();  // with no reply of its own to send
};

static_assert(kEnvelopeBytes == kGrpcPrefix, "traffic is counted alike");

template <class Post>
std::unique_ptr<Call> make_post(const ServiceCall::Context& context) {
  return std::make_unique<Post>(context);
}

}  // namespace

std::span<const Method> methods() {
  static constexpr std::array kAll{
      Method{"Describe", false, kMostSmallBodyBytes, make_post<DescribePost>},
      Method{"Evaluate", false, kMostSmallBodyBytes, make_post<EvaluatePost>},
      Method{"Catalog", true, kMostSmallBodyBytes, make_post<CatalogPost>},
      Method{"Fetch", true, kMostFetchBodyBytes, make_post<FetchPost>}};
  return kAll;
}

}  // namespace blindfetch::http
