// Runs requests over gRPC, for the installed interfaces.
#pragma once

#include <unistd.h>

#include <atomic>
#include <mutex>

#include "client/api/operation.h"
#include "client/api/settings.h"
#include "client/grpc/driver.h"

namespace blindfetch::api {

// Several threads may use it at once, and each then has connections of its own. A fork of the
// process lacks gRPC's threads, so there it refuses every request, and leaves the connections
// alone.
class Session {
 public:
  // Whether it keeps its connections and the description between requests.
  enum class Use : uint8_t { kOnce, kMany };

  // Reads the settings' files, and does not connect. Throws kInput if anything in them is wrong.
  Session(const Settings& settings, Use use);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // Returns the results of a request, and throws as an Operation and a Driver do. While it waits
  // for the servers, it calls `check` some twenty times a second, which may throw to give up.
  Outcome run(Request request, const std::function<void()>& check = nullptr);

  // Hangs up, and makes every request fail, whether it has begun or not.
  void close();

 private:
  std::shared_ptr<Driver> take_driver();
  void put_back(const std::shared_ptr<Driver>& driver);

  Use use_;
  pid_t process_ = getpid();
  LookupOptions options_;
  DriverFactory make_driver_;
  std::atomic<bool> is_closed_ = false;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Driver>> idle_;
};

}  // namespace blindfetch::api
