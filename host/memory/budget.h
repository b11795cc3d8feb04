// A limit on one kind of memory.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "base/error.h"
#include "base/reservation.h"

namespace blindfetch {

// The failure of work that needs more memory than its budget allows.
class OverBudget : public Error {
 public:
  explicit OverBudget(const std::string& message) : Error(ErrorKind::kUnavailable, message) {}
};

// Counts the bytes in use against a limit. It allocates nothing itself.
class Budget {
 public:
  // `limit` is in bytes. `flag` is the option that sets it, which error messages name.
  Budget(uint64_t limit, std::string flag) : limit_(limit), flag_(std::move(flag)) {}

  // These return the limit, and the bytes of it that are not in use.
  uint64_t limit() const { return limit_; }
  uint64_t room() const { return limit_ - *used_; }

  // Counts `bytes` until the result is dropped, which any thread may do. Throws OverBudget if there
  // is no room.
  Reservation charge(uint64_t bytes);

  // Throws an OverBudget that says that the work needs `needed` bytes.
  [[noreturn]] void refuse(uint64_t needed) const;

 private:
  uint64_t limit_;
  std::string flag_;
  std::shared_ptr<std::atomic<uint64_t>> used_ = std::make_shared<std::atomic<uint64_t>>(0);
};

}  // namespace blindfetch
