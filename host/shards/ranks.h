// The processes that one server is spread over, and the messages between them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "host/scheduler/other_ranks.h"

namespace blindfetch {

// The transport between ranks, which are the processes of one server, numbered from 0. Rank 0 talks
// to clients and broadcasts to the others, which send only to rank 0.
class Ranks {
 public:
  // Takes a message, and the rank that sent it.
  using Handler = std::function<void(size_t from, const std::string& message)>;

  // If this is destroyed before `finish` has returned, the others treat this rank as dead.
  virtual ~Ranks() = default;

  // Returns this process's position among the ranks.
  virtual RankPlace place() const = 0;

  // Returns the sum of the values that all ranks give. Every rank calls it, before `start`.
  virtual uint64_t sum(uint64_t value) = 0;

  // Starts calling `handler` on another thread. Each rank's messages arrive in the order sent.
  virtual void start(Handler handler) = 0;

  // Sends from rank 0 to all the others, or from another to rank 0. It does not wait, and is safe
  // to call from several threads. The message is wiped once it is sent. Throws kUnavailable if the
  // message is too large for the transport.
  virtual void send(std::string message) = 0;

  // Ends communication, and returns once rank 0 has called it too. No message arrives after that.
  virtual void finish() = 0;

  // Stops delivering messages without waiting for the others. It is for a rank that is failing.
  virtual void abandon() = 0;
};

// Joins the other ranks, or returns null unless a launcher such as mpirun or srun started this
// process with others. Throws kInput if it did and they cannot be joined, since each would
// otherwise be a server of its own.
std::unique_ptr<Ranks> join_ranks();

// What a launcher's environment says of this process.
struct Launch {
  size_t least_ranks = 1;
  bool may_have_others = false;  // true also for a rank 0 that is not told the count
  std::string evidence;          // as NAME=VALUE
};

// Reads the variables of the known launchers. Returns the defaults if none is set.
Launch find_launch();

// Throws a kInput error that says that the ranks of `launch` cannot be joined, because of `cause`.
[[noreturn]] void refuse_launch(const Launch& launch, std::string_view cause);

}  // namespace blindfetch
