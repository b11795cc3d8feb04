// What both programs turn off in gRPC and the libraries under it.
#pragma once

#include <absl/synchronization/mutex.h>
#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>

namespace blindfetch {

// Their logs can quote what a peer sent, and every failure comes back as a status anyway.
inline void quiet_grpc() {
  gpr_set_log_function([](gpr_log_func_args* /*entry*/) {});
  google::protobuf::SetLogHandler(nullptr);
  // Debian's Abseil otherwise records every lock's order, under one lock for all threads.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
}

}  // namespace blindfetch
