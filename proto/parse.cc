#include "proto/parse.h"

#include <climits>
#include <memory>
#include <mutex>

#if GOOGLE_PROTOBUF_VERSION >= 4022000
#include <absl/log/globals.h>
#else
#include <google/protobuf/stubs/logging.h>
#endif

namespace blindfetch {
namespace {

#if GOOGLE_PROTOBUF_VERSION >= 4022000
// This Protobuf logs through Abseil, whose level is the whole process's. So the level is raised
// only while some thread parses, and a program that uses the library keeps its own.
class LogSilencer {
 public:
  LogSilencer() {
    const std::scoped_lock lock(mutex_);
    if (count_++ > 0) return;
    usual_ = absl::MinLogLevel();
    absl::SetMinLogLevel(absl::LogSeverityAtLeast::kInfinity);
  }
  LogSilencer(const LogSilencer&) = delete;
  LogSilencer& operator=(const LogSilencer&) = delete;

  ~LogSilencer() {
    const std::scoped_lock lock(mutex_);
    if (--count_ == 0) absl::SetMinLogLevel(usual_);
  }

 private:
  static inline std::mutex mutex_;
  static inline size_t count_ = 0;
  static inline absl::LogSeverityAtLeast usual_;
};
#else
using google::protobuf::LogSilencer;
#endif

}  // namespace

bool has_unknown_fields(const google::protobuf::Message& message) {
  const std::unique_ptr<google::protobuf::Message> known(message.New());
  known->CopyFrom(message);
  known->DiscardUnknownFields();
  return known->ByteSizeLong() != message.ByteSizeLong();
}

bool parse_quietly(std::string_view bytes, google::protobuf::Message& message) {
  const LogSilencer silence;
  return bytes.size() <= INT_MAX &&
         message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

}  // namespace blindfetch
