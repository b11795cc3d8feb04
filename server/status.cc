#include "server/status.h"

#include <array>

#include "base/error.h"
#include "host/scheduler/batcher.h"
#include "server/limits.h"
#include "server/log.h"

namespace blindfetch {

const char* status_name(grpc::StatusCode code) {
  static constexpr std::array kNames{"OK",
                                     "CANCELLED",
                                     "UNKNOWN",
                                     "INVALID_ARGUMENT",
                                     "DEADLINE_EXCEEDED",
                                     "NOT_FOUND",
                                     "ALREADY_EXISTS",
                                     "PERMISSION_DENIED",
                                     "RESOURCE_EXHAUSTED",
                                     "FAILED_PRECONDITION",
                                     "ABORTED",
                                     "OUT_OF_RANGE",
                                     "UNIMPLEMENTED",
                                     "INTERNAL",
                                     "UNAVAILABLE",
                                     "DATA_LOSS",
                                     "UNAUTHENTICATED"};
  return kNames.at(code);
}

grpc::Status current_exception_status() {
  const auto logged = [](const std::exception& error, grpc::StatusCode code, const char* message) {
    log::write(log::Level::kError, "lookup_failed", error.what());
    return grpc::Status(code, message);
  };
  try {
    throw;
  } catch (const QueueFull& error) {
    return {grpc::StatusCode::RESOURCE_EXHAUSTED, error.what()};
  } catch (const OverLimit& error) {
    return {grpc::StatusCode::RESOURCE_EXHAUSTED, error.what()};
  } catch (const NotAuthenticated& error) {
    return {grpc::StatusCode::UNAUTHENTICATED, error.what()};

  } catch (const Error& error) {
    switch (error.kind()) {
      case ErrorKind::kInput:
        return {grpc::StatusCode::INVALID_ARGUMENT, error.what()};
      case ErrorKind::kNotFound:
        return {grpc::StatusCode::NOT_FOUND, error.what()};
      case ErrorKind::kStale:
        return {grpc::StatusCode::FAILED_PRECONDITION, error.what()};
      case ErrorKind::kVerification:
        return logged(error, grpc::StatusCode::DATA_LOSS,
                      "the server's copy of the database is damaged");
      case ErrorKind::kUnavailable:
      case ErrorKind::kDevice:
        break;
    }
    return logged(error, grpc::StatusCode::UNAVAILABLE, "the server failed");
  } catch (const std::exception& error) {
    return logged(error, grpc::StatusCode::INTERNAL, "the server failed");
  }
}

}  // namespace blindfetch
