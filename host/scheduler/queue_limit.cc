#include "host/scheduler/queue_limit.h"

#include <algorithm>
#include <span>
#include <vector>

namespace blindfetch {

std::shared_ptr<QueueLimit::Claim> QueueLimit::claim(uint64_t bytes, Urgency urgency,
                                                     uint64_t waiting_bytes) {
  auto claim = std::make_shared<Claim>();
  claim->bytes = bytes;
  claim->urgency = urgency;
  const auto ahead = std::span(lines_).first(static_cast<size_t>(urgency) + 1);
  const std::scoped_lock lock(mutex_);
  if (fits(*claim) && std::ranges::all_of(ahead, [](const auto& line) { return line.empty(); })) {
    claim->room.set_value(admit(*claim));
  } else {
    claim->waiting = count_waiting(waiting_bytes);
    ahead.back().push_back(claim);
  }
  return claim;
}

Reservation QueueLimit::hold_waiting(uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  return count_waiting(bytes);
}

uint64_t QueueLimit::bytes() const {
  const std::scoped_lock lock(mutex_);
  return admitted_ + waiting_;
}

bool QueueLimit::fits(const Claim& claim) const {
  const uint64_t eighths = 4 - static_cast<uint64_t>(claim.urgency);
  return admitted_ + claim.bytes <= limit_ / 8 * eighths ||
         (claim.urgency == Urgency::kSetup ? admitted_ == 0 : queries_ == 0);
}

Reservation QueueLimit::admit(const Claim& claim) {
  const size_t queries = claim.urgency == Urgency::kSetup ? 0 : 1;
  admitted_ += claim.bytes;
  queries_ += queries;
  return Reservation([self = shared_from_this(), bytes = claim.bytes, queries] {
    std::unique_lock lock(self->mutex_);
    self->admitted_ -= bytes;
    self->queries_ -= queries;
    self->admit_waiting(std::move(lock));
  });
}

Reservation QueueLimit::count_waiting(uint64_t bytes) {
  if (waiting_ + bytes > limit_ / 8 * 3) throw QueueFull();
  waiting_ += bytes;
  return Reservation([self = shared_from_this(), bytes] {
    std::unique_lock lock(self->mutex_);
    self->waiting_ -= bytes;
    self->admit_waiting(std::move(lock));  // a claim that was dropped may have held others up
  });
}

// No claim passes another, so a large one is not starved by small ones.
void QueueLimit::admit_waiting(std::unique_lock<std::mutex> lock) {
  // Dropping a claim or a reservation takes the lock, so these outlast it.
  std::vector<std::pair<std::shared_ptr<Claim>, Reservation>> admitted;
  std::shared_ptr<Claim> blocked;
  for (auto& line : lines_) {
    while (!line.empty() && !blocked) {
      if (std::shared_ptr<Claim> claim = line.front().lock(); !claim) {
        line.pop_front();
      } else if (fits(*claim)) {
        Reservation room = admit(*claim);
        admitted.emplace_back(std::move(claim), std::move(room));
        line.pop_front();
      } else {
        blocked = std::move(claim);
      }
    }
  }
  lock.unlock();
  for (auto& [claim, room] : admitted) {
    claim->waiting = {};
    claim->room.set_value(std::move(room));
  }
}

}  // namespace blindfetch
