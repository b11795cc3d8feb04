#include "schemes/api/striped_session.h"

#include "schemes/api/striped_reply.h"

namespace blindfetch {
namespace {

class StripedSession final : public Session {
 public:
  explicit StripedSession(std::shared_ptr<const StripedService> service)
      : service_(std::move(service)) {}

  std::unique_ptr<Reply> preamble() override {
    return service_->preamble.empty() ? nullptr : std::make_unique<ReadyReply>(service_->preamble);
  }

  size_t largest_message(v1::Kind kind) const override {
    return kind == v1::KIND_QUERY ? service_->queries_per_message * service_->query_bytes : 0;
  }

  size_t largest_for_one_query(v1::Kind kind) const override {
    return kind == v1::KIND_QUERY ? service_->query_bytes : 0;
  }

  size_t window() const override { return service_->window; }

  uint64_t answer_bytes(v1::Kind /*kind*/, size_t message_bytes) const override {
    return StripedReply::most_held(message_bytes / service_->query_bytes, service_->stripe_bytes);
  }

  std::unique_ptr<Reply> accept(v1::Kind /*kind*/, const Request& request) override {
    service_->check(request.message);
    return std::make_unique<StripedReply>(service_->batcher, service_->prepared, request,
                                          service_->query_bytes, service_->stripe_bytes);
  }

 private:
  std::shared_ptr<const StripedService> service_;
};

}  // namespace

std::unique_ptr<Session> open_striped_session(std::shared_ptr<const StripedService> service) {
  return std::make_unique<StripedSession>(std::move(service));
}

}  // namespace blindfetch
