// The processes that one server is spread over, and the messages between them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "host/scheduler/other_ranks.h"

namespace blindfetch {

class Ranks {
 public:
  using Handler = std::function<void(size_t from, const std::string& message)>;

  // Unless `finish` has returned, the others take this one for dead.
  virtual ~Ranks() = default;

  virtual RankPlace place() const = 0;
  // Every rank calls it, before `start`.
  virtual uint64_t sum(uint64_t value) = 0;

  // One rank's messages come in order, on a thread that is not the caller's.
  virtual void start(Handler handler) = 0;
  // From rank 0 to all the others, or from another to rank 0. It does not wait, and is safe from
  // several threads. The message is wiped once it is sent.
  virtual void send(std::string message) = 0;
  // Returns once rank 0 has called it. No message comes after that.
  virtual void finish() = 0;
  // The same at once, for a rank that is failing.
  virtual void abandon() = 0;
};

// Null unless a launcher such as mpirun or srun started this process with others. Fails with kInput
// where it did and they cannot be joined, since each would otherwise be a server of its own.
std::unique_ptr<Ranks> join_ranks();

// What a launcher's environment says of this process.
struct Launch {
  size_t least_ranks = 1;
  bool may_have_others = false;  // true also for a rank 0 that is not told the count
  std::string evidence;          // as NAME=VALUE
};
Launch find_launch();

[[noreturn]] void refuse_launch(const Launch& launch, std::string_view cause);

}  // namespace blindfetch
