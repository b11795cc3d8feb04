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

// Each query starts as soon as it is whole, and its reply waits for the end of the request.
class FetchPost final : public ServiceCall {
 public:
  explicit FetchPost(const Context& context)
      : ServiceCall(context, true), handler_(service_, flow_) {}

 private:
  bool is_waiting_for_room() const override { return request_ != nullptr; }

  std::optional<ResponsePart> serve(Clock::time_point now, const Waker& wake) override {
    handler_.require_in_time(now);
    if (!poll_take_requests(now, wake) || !has_whole_body()) return std::nullopt;
    if (!unread().empty()) fail(ErrorKind::kInput, "malformed request: it ends within a message");
    handler_.end_requests();
    std::vector<SharedBytes> data;
    Reservation room;
    if (handler_.owes_response()) {
      std::optional<FetchHandler::Response> next = handler_.poll_response(wake);
      if (!next) return std::nullopt;
      const std::string prefix = next->frame.response_prefix();
      data = std::move(next->frame.data);
      data.insert(data.begin(), shared_text(envelope(prefix.size() + next->frame.bytes) + prefix));
      room = std::move(next->room);
    }
    if (!handler_.owes_response()) handler_.note_success();
    return stream(std::move(data), std::move(room), !handler_.owes_response());
  }

  // Returns true once it has taken every whole request that has come.
  bool poll_take_requests(Clock::time_point now, const Waker& wake) {
    while (request_ || read_next_request(now)) {
      if (!handler_.poll_take(*request_, Urgency::kSetup, kMostSmallBodyBytes, wake)) {
        // The client can then try again, or elsewhere, before it gives the server up.
        if (now - wants_room_since_ > service_.limits().idle / 3) throw QueueFull();
        return false;
      }
      drop(std::exchange(request_, nullptr)->wire_bytes());
      patience_ = handler_.patience();
      if (handler_.take_progress()) note_progress(now);
    }
    return true;
  }

  bool read_next_request(Clock::time_point now) {
    if (handler_.is_window_full() && !unread().empty()) {
      fail(ErrorKind::kInput,
           "oversized request: a POST may hold no more messages than its scheme's window");
    }
    const std::optional<ByteView> message = enveloped_message(unread(), kMiB);
    if (!message) return false;
    request_ = std::make_unique<FetchRequestView>(std::span(&*message, 1));
    wants_room_since_ = now;
    return true;
  }

  FetchHandler handler_;
  std::unique_ptr<FetchRequestView> request_;  // that has been read and not taken
  Clock::time_point wants_room_since_;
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
