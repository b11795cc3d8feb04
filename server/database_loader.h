// Publishes a server's sources, and then each new version of them while the old one serves.
#pragma once

#include <condition_variable>
#include <thread>

#include "server/database_registry.h"
#include "server/serve_options.h"
#include "server/source.h"

namespace blindfetch {

class Leader;

class DatabaseLoader {
 public:
  // Checks the paths and the options, without any long work.
  explicit DatabaseLoader(const ServeOptions& options);

  // Fails if any source does. With a leader, the other ranks prepare every version too.
  void publish_all(DatabaseRegistry& registry, Leader* leader);
  // What one of those does, on its own batcher.
  void prepare_share(Batcher& batcher, const std::string& name, const std::string& version);

  // Replaces what changes, until `stop`. A failure is logged, and leaves the old version serving.
  void watch(DatabaseRegistry& registry, const std::stop_token& stop);
  // Has `watch` load every source again, changed or not.
  void request_reload();

 private:
  struct Served {
    Source source;
    std::filesystem::path cache_folder;
    v1::Manifest manifest;  // of the version that is served
  };

  // Returns what logs it.
  std::function<void()> publish(DatabaseRegistry& registry, Served& served,
                                const std::shared_ptr<const Database>& database);
  void replace(DatabaseRegistry& registry, Served& served, bool changed);

  OfferPolicy policy_;
  Leader* leader_ = nullptr;
  std::vector<Served> served_;

  std::mutex mutex_;
  std::condition_variable_any requested_;
  bool reload_ = false;
};

}  // namespace blindfetch
