#include "server/evaluate_call.h"

#include <grpcpp/support/async_unary_call.h>

#include "server/evaluation.h"

namespace blindfetch {
namespace {

class EvaluateCall final : public StreamCall {
 public:
  explicit EvaluateCall(PirService& service) : StreamCall(service, "Evaluate") {}

 private:
  void request(void* tag) override {
    service_.RequestEvaluate(&context_, &request_, &writer_, loop().queue(), loop().queue(), tag);
  }

  std::unique_ptr<StreamCall> successor() const override { return make_evaluate_call(service_); }
  void on_written() override {}
  void release(const grpc::Status& /*outcome*/) override { pending_result_ = nullptr; }
  void finish(const grpc::Status& status, void* tag) override {
    writer_.Finish(response_, status, tag);
  }

  bool serve(Clock::time_point /*now*/) override {
    if (!pending_result_) begin_work(std::exchange(request_, {}));
    if (std::optional<v1::EvaluateResponse> response = pending_result_->poll(waker())) {
      response_ = std::move(*response);
      end_with(grpc::Status::OK);
    }
    return false;
  }

  void begin_work(v1::EvaluateRequest request) {
    const std::shared_ptr<const hiding::OwnerSecret>& secret = service_.registry().secret();
    const size_t keys = count_keys(request, secret.get());
    if (KeyQuota* quota = service_.key_quota()) quota->spend(client_, keys, request.more());
    request.DiscardUnknownFields();  // so that what waits is small
    pending_result_ = service_.evaluators(keys).run<v1::EvaluateResponse>(
        [secret, request = std::move(request)](const auto& /*is_wanted*/) {
          return evaluate_keys(request, *secret);
        });
  }

  v1::EvaluateRequest request_;
  v1::EvaluateResponse response_;
  grpc::ServerAsyncResponseWriter<v1::EvaluateResponse> writer_{&context_};
  std::shared_ptr<AsyncResult<v1::EvaluateResponse>> pending_result_;
};

}  // namespace

std::unique_ptr<StreamCall> make_evaluate_call(PirService& service) {
  return std::make_unique<EvaluateCall>(service);
}

}  // namespace blindfetch
