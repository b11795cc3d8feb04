// The blindfetch.v1.Pir service on a port.
#pragma once

#include <chrono>
#include <memory>

#include "base/address.h"
#include "server/library.h"

namespace blindfetch {

class GrpcServer {
 public:
  // Takes the port at once, so that a clash shows before any long work, and answers UNAVAILABLE
  // until `start_serving`. `patience` is how long a stream may wait on its client.
  GrpcServer(const Address& address, const Library& library,
             std::chrono::milliseconds patience = std::chrono::seconds(30));
  // Takes no new calls, and gives open streams 25 s to finish.
  ~GrpcServer();

  // With the real port, where 0 was asked for.
  const Address& address() const { return address_; }
  void start_serving();

 private:
  class Service;

  Address address_;
  std::unique_ptr<Service> service_;
};

}  // namespace blindfetch
