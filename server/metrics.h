// What a server tells Prometheus. No figure or label depends on what a query asks for.
#pragma once

#include <grpcpp/support/status.h>

#include <functional>
#include <memory>

#include "base/address.h"
#include "server/database_registry.h"

namespace blindfetch {

// Counts calls, and reads the state of the server at each scrape. Several threads may count at
// once.
class Metrics {
 public:
  // The service's state: whether it takes look-ups, and what is open.
  struct Service {
    bool ready;
    size_t connections;
    size_t streams;
  };

  // `databases` must outlive this object. `service` is called at each scrape.
  Metrics(const DatabaseRegistry& databases, std::function<Service()> service);
  ~Metrics();

  // Serves /metrics over HTTP, and returns the address with its real port. Throws kUnavailable if
  // it cannot listen there.
  Address expose(const Address& address);

  // Stops serving /metrics, and returns once no scrape is running.
  void hide();

  // Counts a call that has ended, by its method and status.
  void count_call(const char* method, const grpc::Status& status);

  // Counts a call or connection that was refused for being past the named limit.
  void count_refusal(const char* limit);

  // Records the time and bytes of a Fetch stream that ended well. `open` must name a database and a
  // scheme that are served, since they become labels.
  void time_stream(const v1::Open& open, double seconds, const Traffic& traffic);

  // Returns `current_exception_status()`, and counts the exception if it is a refusal at a limit.
  // Call it only in a catch block.
  grpc::Status failure();

 private:
  class State;

  std::shared_ptr<State> state_;
};

}  // namespace blindfetch
