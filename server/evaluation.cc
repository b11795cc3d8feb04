#include "server/evaluation.h"

#include "base/error.h"

namespace blindfetch {

size_t count_keys(const v1::EvaluateRequest& request, const hiding::OwnerSecret* secret) {
  if (secret == nullptr || !secret->has_public_key(request.public_key())) {
    fail(ErrorKind::kStale, "the server has no hidden records under that public key; try again");
  }
  const size_t size = request.blinded().size();
  if (size == 0 || size % voprf::kElementBytes != 0 ||
      size / voprf::kElementBytes > hiding::kMostEvaluated) {
    fail(ErrorKind::kInput, "an evaluation takes from 1 to ", hiding::kMostEvaluated,
         " elements of ", voprf::kElementBytes, " bytes");
  }
  return size / voprf::kElementBytes;
}

v1::EvaluateResponse evaluate_keys(const v1::EvaluateRequest& request,
                                   const hiding::OwnerSecret& secret) {
  const auto reply = secret.oprf().blind_evaluate(bytes_of(request.blinded()));
  if (!reply) fail(ErrorKind::kInput, "a blinded element is malformed, or is the identity");
  v1::EvaluateResponse response;
  response.set_evaluated(std::string(text_of(reply->elements)));
  response.set_proof(std::string(text_of(reply->proof)));
  return response;
}

}  // namespace blindfetch
