// The server's listening sockets.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "base/address.h"
#include "base/file.h"

namespace blindfetch {

// Accepts TCP connections on one port or several, up to a limit for all. gRPC's own listener has no
// limit, and stops for good once the process has run out of descriptors.
class Listener {
 public:
  // Is given each connection's descriptor, and owns it.
  using Take = std::function<void(int listening, int connection)>;

  // Binds the port on every address that the host name has, or throws kUnavailable. Connections
  // wait until `start`. `most_connections` is lowered to fit the limit on descriptors.
  Listener(Address address, size_t most_connections);
  ~Listener() { stop(); }

  // Returns the address, with the real port if 0 was asked for.
  const Address& address() const { return address_; }

  // Binds a further port, before `start`, and returns its real address. An error names `option`.
  Address add_port(Address address, const char* option, const Take& take);

  // Starts accepting on a thread of its own. `take` is for the first port. `refused` is called
  // after a connection is closed for being past the limit.
  void start(const Take& take, std::function<void()> refused);

  // Stops accepting and releases the ports. Open connections stay open.
  void stop();

  // Returns how many accepted connections are still open.
  size_t open_connections();

 private:
  struct Socket {
    File file;
    Take take;
  };

  void accept_from(const Socket& socket);
  bool has_room();
  void forget_closed();

  Address address_;
  size_t most_connections_;
  std::vector<Socket> sockets_;
  std::function<void()> refused_;

  std::mutex mutex_;  // guards the next two
  // The inode of each connection, by descriptor. gRPC does not report a close, but the descriptor
  // then stops having that inode.
  std::map<int, uint64_t> connections_;
  std::chrono::steady_clock::time_point next_count_;

  std::jthread acceptor_;  // last, so that it stops before the rest is destroyed
};

// Lets the process have as many descriptors as the system allows it.
void raise_descriptor_limit();

}  // namespace blindfetch
