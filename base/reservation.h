// A claim on something that is limited, which is given back when its holder drops it.
#pragma once

#include <functional>
#include <memory>
#include <utility>

namespace blindfetch {

// Holds a part of a memory budget, a place among the open streams, or the like. Copies share one
// claim, which ends when the last of them is destroyed or assigned to.
class Reservation {
 public:
  // Holds nothing.
  Reservation() = default;

  // Calls `release` once, on the thread that drops the last copy. It must not throw.
  explicit Reservation(std::function<void()> release)
      : claim_(std::make_shared<const Claim>(std::move(release))) {}

 private:
  class Claim {
   public:
    explicit Claim(std::function<void()> release) : release_(std::move(release)) {}
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() { release_(); }

   private:
    std::function<void()> release_;
  };

  std::shared_ptr<const Claim> claim_;
};

}  // namespace blindfetch
