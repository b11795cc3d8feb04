// A limit on one kind of memory, and buffers that are kept to be used again.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"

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
  std::shared_ptr<void> charge(uint64_t bytes);
  [[noreturn]] void refuse(uint64_t needed) const;

 private:
  uint64_t limit_;
  std::string flag_;
  std::shared_ptr<std::atomic<uint64_t>> used_ = std::make_shared<std::atomic<uint64_t>>(0);
};

// It holds no more buffers than have been in use at once.
class Pool {
 public:
  using Allocate = std::function<std::shared_ptr<void>(size_t bytes)>;

  explicit Pool(Allocate allocate) : allocate_(std::move(allocate)) {}

  // Dropping it gives it back.
  std::shared_ptr<void> take(size_t bytes);
  // Frees those that are not in use.
  void trim();
  uint64_t bytes() const;

 private:
  struct Held {
    bool idle() const { return memory.use_count() == 1; }

    std::shared_ptr<void> memory;
    size_t bytes;
  };

  Allocate allocate_;
  std::vector<Held> held_;  // smallest first
};

}  // namespace blindfetch
