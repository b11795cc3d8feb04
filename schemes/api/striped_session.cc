#include "schemes/api/striped_session.h"

#include "schemes/api/striped_reply.h"

namespace blindfetch {
namespace {

class Preamble final : public Reply {
 public:
  explicit Preamble(const Bytes& bytes) : bytes_(bytes) {}

  uint64_t size() const override { return bytes_.size(); }
  Bytes next_part() override { return bytes_; }

 private:
  const Bytes& bytes_;
};

class StripedSession final : public Session {
 public:
  explicit StripedSession(std::shared_ptr<const StripedService> service)
      : service_(std::move(service)) {}

  std::unique_ptr<Reply> preamble() override {
    return service_->preamble.empty() ? nullptr : std::make_unique<Preamble>(service_->preamble);
  }

  size_t largest_message(v1::Kind kind) const override {
    return kind == v1::KIND_QUERY ? service_->queries_per_message * service_->query_bytes : 0;
  }

  size_t window() const override { return service_->window; }

  std::unique_ptr<Reply> accept(v1::Kind /*kind*/, Bytes&& message) override {
    service_->check(message);
    return std::make_unique<StripedReply>(service_->batcher, service_->prepared, std::move(message),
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
