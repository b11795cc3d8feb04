// What both programs turn off in gRPC and the libraries under it.
#pragma once

#include <absl/synchronization/mutex.h>
#include <google/protobuf/stubs/common.h>
#include <grpc/support/log.h>

#if GOOGLE_PROTOBUF_VERSION >= 4022000
#include <absl/log/globals.h>
#else
#include <google/protobuf/stubs/logging.h>
#endif

namespace blindfetch {

// Silences their logs, which can quote what a peer sent. Every failure comes back as a status
// anyway. A program calls this once, before it uses gRPC.
inline void quiet_grpc() {
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kInfinity);
#else
  google::protobuf::SetLogHandler(nullptr);
#endif
#ifdef BLINDFETCH_GRPC_HAS_OWN_LOG
  gpr_set_log_function([](gpr_log_func_args* /*entry*/) {});
#endif
  // Debian's Abseil otherwise records every lock's order, under one lock for all threads.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
}

}  // namespace blindfetch
