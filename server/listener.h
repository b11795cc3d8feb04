// Takes TCP connections on a port, up to a limit. gRPC's own listener has none, and stops for good
// once the process has run out of descriptors.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "base/address.h"
#include "base/file.h"

namespace blindfetch {

class Listener {
 public:
  // Takes the port on every address of the host. Connections wait until `start`.
  Listener(Address address, size_t most_connections);
  ~Listener() { stop(); }

  // With the real port, where 0 was asked for.
  const Address& address() const { return address_; }

  // On a thread of its own. `take` owns the connection, and `refused` follows one that was closed.
  void start(std::function<void(int listening, int connection)> take,
             std::function<void()> refused);
  // Gives up the port.
  void stop();
  size_t open_connections();

 private:
  void accept_from(const File& socket);
  bool has_room();
  void forget_closed();

  Address address_;
  size_t most_connections_;
  std::vector<File> sockets_;
  std::function<void(int, int)> take_;
  std::function<void()> refused_;

  std::mutex mutex_;  // guards the next two
  // By descriptor, the inode that it had. Nobody says when a connection closes, but then the two
  // no longer go together.
  std::map<int, uint64_t> connections_;
  std::chrono::steady_clock::time_point next_count_;

  std::jthread acceptor_;  // last, so that it stops before the rest is destroyed
};

// Lets the process have as many descriptors as the system allows it.
void raise_descriptor_limit();

}  // namespace blindfetch
