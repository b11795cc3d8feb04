// What a server tells Prometheus. No figure or label depends on what a query asks for.
#pragma once

#include <grpcpp/support/status.h>

#include <functional>
#include <memory>

#include "base/address.h"
#include "server/database_registry.h"

namespace blindfetch {

// Safe from several threads.
class Metrics {
 public:
  struct Service {
    bool ready;
    size_t connections;
    size_t streams;
  };

  // `service` is called at each scrape.
  Metrics(const DatabaseRegistry& databases, std::function<Service()> service);
  ~Metrics();

  // Serves /metrics over HTTP, and returns the address with its real port.
  Address expose(const Address& address);
  // Returns once no scrape is running.
  void hide();

  void count_call(const char* method, const grpc::Status& status);
  void count_refusal(const char* limit);
  // Of a stream that ended well. Its `open` names a database and a scheme that are served.
  void time_stream(const v1::Open& open, double seconds, const Traffic& traffic);

  // Call it while handling an exception. It is `current_exception_status`, and counts a refusal.
  grpc::Status failure();

 private:
  class State;

  std::shared_ptr<State> state_;
};

}  // namespace blindfetch
