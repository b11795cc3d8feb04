#include "server/pir_service.h"

#include "base/thread_pool.h"
#include "server/evaluation.h"

namespace blindfetch {

PirService::PirService(const DatabaseRegistry& registry, const ServiceLimits& limits,
                       AdmissionController& admission, Metrics& metrics)
    : registry_(registry),
      limits_(limits),
      admission_(admission),
      metrics_(metrics),
      key_quota_(limits.keys_per_day ? std::make_unique<KeyQuota>(*limits.keys_per_day) : nullptr),
      few_keys_(registry.secret() ? available_threads() : 0),
      many_keys_(registry.secret() ? available_threads() : 0) {}

grpc::Status PirService::attempt(const std::function<void()>& work) const {
  if (!prepared) return {grpc::StatusCode::UNAVAILABLE, "the server is still preparing"};
  last_call = std::chrono::steady_clock::now();
  try {
    work();
    return grpc::Status::OK;
  } catch (const std::exception&) {
    return metrics_.failure();
  }
}

grpc::Status PirService::status_for_describe() const {
  if (stopping) return {grpc::StatusCode::UNAVAILABLE, "the server is stopping"};
  return grpc::Status::OK;
}

std::shared_ptr<AsyncResult<v1::EvaluateResponse>> PirService::evaluate(v1::EvaluateRequest request,
                                                                        uint64_t client) {
  const std::shared_ptr<const hiding::OwnerSecret>& secret = registry_.secret();
  const size_t keys = count_keys(request, secret.get());
  if (key_quota_) key_quota_->spend(client, keys, request.more());
  request.DiscardUnknownFields();  // so that what waits is small
  return (keys <= 16 ? few_keys_ : many_keys_)
      .run<v1::EvaluateResponse>([secret, request = std::move(request)](const auto& /*is_wanted*/) {
        return evaluate_keys(request, *secret);
      });
}

}  // namespace blindfetch
