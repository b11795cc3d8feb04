// A gRPC server that moves the bytes of a look-up and computes nothing. No real server on the same
// machine can be faster, so it is the limit that one is measured against.
#pragma once

#include <functional>
#include <memory>

#include "base/address.h"
#include "bench/served/recording.h"

namespace blindfetch::bench {

// Takes every call for a Fetch stream of one shape. It copies each request once, and sends zeros of
// each response's size as soon as the requests that it needs have come.
class NullServer {
 public:
  // Listens on a free port of the loopback address. Throws kUnavailable if it cannot.
  explicit NullServer(StreamShape shape);
  // Cancels any call that is open.
  ~NullServer();

  // Returns the address, with its port.
  const Address& address() const;

  // Answers calls while `work` runs. It has no threads at other times, since gRPC would have them
  // do the network's work for another server of this process.
  void serve_during(const std::function<void()>& work);

 private:
  class Queue;
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace blindfetch::bench
