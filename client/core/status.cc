#include "client/core/status.h"

namespace blindfetch {
namespace {

constexpr const char* kQuotaWords = "keys a day";

enum StatusNumber : uint8_t {
  kCancelled = 1,
  kInvalidArgument = 3,
  kNoSuchThing = 5,
  kPermissionDenied = 7,
  kResourceExhausted = 8,
  kFailedPrecondition = 9,
  kAborted = 10,
  kInternal = 13,
  kServerUnavailable = 14,
  kDataLoss = 15,
  kUnauthenticated = 16,
};

}  // namespace

bool is_past_quota(const Error& error) {
  return error.kind() == ErrorKind::kUnavailable &&
         std::string_view(error.what()).find(kQuotaWords) != std::string_view::npos;
}

Error error_of_status(const std::string& server, int code, std::string_view message) {
  const std::string_view reason = message.substr(0, 300);
  const auto has = [&](const char* words) { return message.find(words) != std::string_view::npos; };
  const auto refusal = [&](ErrorKind kind) {
    return Error(kind, concat(server, " says: ", reason));
  };
  Remedy remedy = Remedy::kNone;
  switch (code) {
    case kInvalidArgument:
    case kUnauthenticated:
    case kPermissionDenied:
      return refusal(ErrorKind::kInput);
    case kNoSuchThing:
      return refusal(ErrorKind::kNotFound);
    case kFailedPrecondition:
      return refusal(ErrorKind::kStale);
    case kDataLoss:
      return refusal(ErrorKind::kVerification);
    case kResourceExhausted:
      if (has(kQuotaWords)) return refusal(ErrorKind::kUnavailable);
      if (has("larger than max")) break;  // gRPC's own limit on a message
      remedy = has("queue") || has("queries") ? Remedy::kAskLess : Remedy::kWait;
      break;
    case kAborted:
    case kCancelled:
    case kInternal:
    case kServerUnavailable:
      remedy = Remedy::kReconnect;
      break;
    default:
      break;
  }
  return {
      ErrorKind::kUnavailable,
      concat("no answer from ", server, ": ",
             reason.empty() ? concat("gRPC status ", code) : std::string(reason), "; try again"),
      remedy};
}

}  // namespace blindfetch
