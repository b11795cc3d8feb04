// Warns an operator before clients would refuse a signed database, and while they do.
#pragma once

#include <optional>

#include "base/times.h"
#include "blindfetch/v1/head.pb.h"

namespace blindfetch {

// It watches one database.
class HeadWatch {
 public:
  // Logs a warning if the head is in the last quarter of its life, and an error if it has expired
  // or has another name. It says the same of one head at most once an hour.
  void check(const std::string& name, const v1::Head& head, WallTime now);

 private:
  std::pair<uint64_t, bool> last_said_;  // the serial, and whether it was an error
  WallTime next_time_;
};

}  // namespace blindfetch
