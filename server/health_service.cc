#include "server/health_service.h"

#include "base/reservation.h"
#include "blindfetch/v1/pir.grpc.pb.h"
#include "server/unary_call.h"

namespace blindfetch {

// One call of Watch, which looks at the status at every tick.
class HealthService::Watcher final : public EventLoop::Call {
 public:
  explicit Watcher(HealthService& service) : service_(service) {}

 private:
  void start() override {
    context_.AsyncNotifyWhenDone(tag_of(Operation::kDone));
    service_.RequestWatch(&context_, &request_, &writer_, loop().queue(), loop().queue(),
                          begin(Operation::kAccept));
  }

  void complete(Operation operation, bool ok) override {
    is_open_ =
        ok && (operation == Operation::kAccept || (is_open_ && operation == Operation::kWrite));
    if (operation != Operation::kAccept || !ok) return;
    begin(Operation::kDone);
    loop().add(std::make_unique<Watcher>(service_));
    is_known_ = is_known(std::exchange(request_, {}));
    place_ = Reservation([&watchers = service_.watchers_] { --watchers; });
    if (++service_.watchers_ > service_.most_watchers_) {
      finish({grpc::StatusCode::RESOURCE_EXHAUSTED, "too many are watching the server's health"});
    }
  }

  void advance(EventLoop::Clock::time_point /*now*/) override {
    if (!is_open_ || is_pending(Operation::kWrite)) return;
    const bool is_stopping = service_.is_stopping;
    if (const auto status = is_known_ ? service_.status() : Response::SERVICE_UNKNOWN;
        status != told_.status()) {
      told_.set_status(status);
      writer_.Write(told_, begin(Operation::kWrite));
    } else if (is_stopping) {
      finish({grpc::StatusCode::UNAVAILABLE, "the server is stopping"});
    }
  }

  void finish(const grpc::Status& status) {
    is_open_ = false;
    writer_.Finish(status, begin(Operation::kFinish));
  }

  HealthService& service_;
  grpc::ServerContext context_;
  Request request_;
  grpc::ServerAsyncWriter<Response> writer_{&context_};
  Response told_;
  Reservation place_;
  bool is_known_ = false;
  bool is_open_ = false;
};

void HealthService::await_calls(EventLoop& loop) {
  loop.add(std::make_unique<UnaryCall<HealthService, Request, Response>>(
      *this, &HealthService::RequestCheck, &HealthService::check));
  loop.add(std::make_unique<Watcher>(*this));
}

bool HealthService::is_known(const Request& request) {
  return request.service().empty() || request.service() == v1::Pir::service_full_name();
}

HealthService::Response::ServingStatus HealthService::status() const {
  return is_serving ? Response::SERVING : Response::NOT_SERVING;
}

grpc::Status HealthService::check(const grpc::ServerContext& /*context*/, const Request& request,
                                  Response& response) {
  if (!is_known(request)) return {grpc::StatusCode::NOT_FOUND, "there is no such service"};
  response.set_status(status());
  return grpc::Status::OK;
}

}  // namespace blindfetch
