// Publishes a server's sources, and then each new version of them while the old one serves.
#pragma once

#include <condition_variable>
#include <thread>

#include "server/commands.h"
#include "server/library.h"
#include "server/source.h"

namespace blindfetch {

class Publisher {
 public:
  // Checks the paths and the options, without any long work.
  explicit Publisher(const ServeOptions& options);

  // Fails if any source does.
  void publish_all(Library& library);

  // Replaces what changes, until `stop`. A failure is logged, and leaves the old version serving.
  void watch(Library& library, const std::stop_token& stop);
  // Has `watch` load every source again, changed or not.
  void request_reload();

 private:
  struct Served {
    Source source;
    std::filesystem::path cache_folder;
    std::string version;
  };

  // Returns a line for the log.
  std::string publish(Library& library, Served& served,
                      const std::shared_ptr<const Database>& database);
  void replace(Library& library, Served& served, bool changed);

  OfferPolicy policy_;
  std::vector<Served> served_;

  std::mutex mutex_;
  std::condition_variable_any requested_;
  bool reload_ = false;
};

}  // namespace blindfetch
