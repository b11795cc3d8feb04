// The limit on the memory that clients' messages and their answers take: `--max-queue`.
#pragma once

#include <array>
#include <deque>

#include "base/async_result.h"
#include "base/error.h"
#include "base/reservation.h"

namespace blindfetch {

// The refusal of a request for which the server has no memory to spare at present.
class QueueFull : public Error {
 public:
  QueueFull() : Error(ErrorKind::kUnavailable, "the server's queue is full") {}
};

// What room is wanted for. Earlier kinds are served first, and may fill more of the queue.
enum class Urgency : uint8_t {
  kQuery,      // a query without which its stream can do nothing; up to half of the limit
  kSetup,      // keys, and queries that must come before a client reads; up to three eighths
  kReadAhead,  // other further queries of a stream, and downloads; up to a quarter
};

// Gives room to messages, and makes them wait when there is none. Half of the limit is for those
// that are admitted, three eighths for what the waiting streams have sent meanwhile, and the rest
// is left for what the network has not yet handed over. So clients with many queries slow down long
// before one with a single query has to wait, and a stream is refused only if there is no room even
// to wait.
//
// A query is always admitted if no other is held, whatever its size. It is safe to use from several
// threads, and must be held by a shared_ptr.
class QueueLimit : public std::enable_shared_from_this<QueueLimit> {
 public:
  // A request for room. Dropping it gives up its place in the line.
  struct Claim {
    uint64_t bytes;
    Urgency urgency;
    AsyncResult<Reservation> room;
    Reservation waiting;
  };

  explicit QueueLimit(uint64_t limit) : limit_(limit) {}

  // Asks for `bytes`. If they cannot be had at once, `waiting_bytes` are counted while the claim
  // waits, and it throws QueueFull if those do not fit either.
  std::shared_ptr<Claim> claim(uint64_t bytes, Urgency urgency, uint64_t waiting_bytes);

  // Counts bytes that have not been admitted yet. Throws QueueFull if they do not fit.
  Reservation hold_waiting(uint64_t bytes);

  // Returns all the bytes that are counted.
  uint64_t bytes() const;

 private:
  bool fits(const Claim& claim) const;
  Reservation admit(const Claim& claim);
  Reservation count_waiting(uint64_t bytes);
  void admit_waiting(std::unique_lock<std::mutex> lock);

  uint64_t limit_;

  mutable std::mutex mutex_;  // guards the rest
  uint64_t admitted_ = 0;
  uint64_t waiting_ = 0;
  size_t queries_ = 0;                                     // that are admitted
  std::array<std::deque<std::weak_ptr<Claim>>, 3> lines_;  // by urgency
};

}  // namespace blindfetch
