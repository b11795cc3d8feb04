#include "server/evaluate_call.h"

#include <grpcpp/support/async_unary_call.h>

namespace blindfetch {
namespace {

class EvaluateCall final : public StreamCall {
 public:
  explicit EvaluateCall(GrpcService& methods) : StreamCall(methods, "Evaluate") {}

 private:
  void request(void* tag) override {
    methods_.RequestEvaluate(&context_, &request_, &writer_, loop().queue(), loop().queue(), tag);
  }

  std::unique_ptr<StreamCall> successor() const override { return make_evaluate_call(methods_); }
  void on_written() override {}
  void release(const grpc::Status& /*outcome*/) override { pending_result_ = nullptr; }
  void finish(const grpc::Status& status, void* tag) override {
    writer_.Finish(response_, status, tag);
  }

  bool serve(Clock::time_point /*now*/) override {
    if (!pending_result_) pending_result_ = service_.evaluate(std::exchange(request_, {}), client_);
    if (std::optional<v1::EvaluateResponse> response = pending_result_->poll(waker())) {
      response_ = std::move(*response);
      end_with(grpc::Status::OK);
    }
    return false;
  }

  v1::EvaluateRequest request_;
  v1::EvaluateResponse response_;
  grpc::ServerAsyncResponseWriter<v1::EvaluateResponse> writer_{&context_};
  std::shared_ptr<AsyncResult<v1::EvaluateResponse>> pending_result_;
};

}  // namespace

std::unique_ptr<StreamCall> make_evaluate_call(GrpcService& methods) {
  return std::make_unique<EvaluateCall>(methods);
}

}  // namespace blindfetch
