// A limit on one kind of memory.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "base/error.h"
#include "base/reservation.h"

namespace blindfetch {

class OverBudget : public Error {
 public:
  explicit OverBudget(const std::string& message) : Error(ErrorKind::kUnavailable, message) {}
};

class Budget {
 public:
  // `flag` is the option that sets the limit.
  Budget(uint64_t limit, std::string flag) : limit_(limit), flag_(std::move(flag)) {}

  uint64_t limit() const { return limit_; }
  uint64_t room() const { return limit_ - *used_; }

  // The bytes count until the result is dropped, on any thread. Fails where there is no room.
  Reservation charge(uint64_t bytes);
  [[noreturn]] void refuse(uint64_t needed) const;

 private:
  uint64_t limit_;
  std::string flag_;
  std::shared_ptr<std::atomic<uint64_t>> used_ = std::make_shared<std::atomic<uint64_t>>(0);
};

}  // namespace blindfetch
