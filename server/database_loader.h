// Loading the paths that a server was given, at the start and when they change.
#pragma once

#include <condition_variable>
#include <thread>

#include "server/database_registry.h"
#include "server/head_watch.h"
#include "server/serve_options.h"
#include "server/source.h"

namespace blindfetch {

class Leader;

// Publishes each Source in a registry, and prepares each new version while the old one serves.
class DatabaseLoader {
 public:
  // Checks the paths and the options, without any long work. Throws kInput if they are wrong.
  explicit DatabaseLoader(const ServeOptions& options);

  // Loads and publishes every source, and throws if any fails. If `leader` is not null, the other
  // ranks prepare these versions and all later ones too.
  void publish_all(DatabaseRegistry& registry, Leader* leader);

  // Prepares a base's or a delta's stripes on the batcher of a rank other than 0. Throws kInput if
  // this rank has no such database, or if neither of its files has that version.
  void prepare_on_follower(Batcher& batcher, const std::string& name, const std::string& version);

  // Publishes database files and their renewals again as they change, until `stop` is requested. A
  // failure is logged, and leaves the old version serving. Unless the file is damaged, it is tried
  // again later.
  void watch(DatabaseRegistry& registry, const std::stop_token& stop);

  // Makes `watch` load every source again, changed or not. Any thread may call it.
  void request_reload();

 private:
  struct Served {
    Source source;
    std::filesystem::path cache_folder;
    v1::Manifest manifest;               // of the version that is served
    std::optional<FileId> checked_base;  // the file that was last found to hold its base whole
    std::string base_version;
    std::optional<std::chrono::steady_clock::time_point> next_try;  // after a failure
    std::chrono::steady_clock::duration wait{};                     // before that try
    // On a rank other than 0, the flags of the base and of the delta that were last prepared.
    std::array<std::shared_ptr<std::atomic<bool>>, 2> is_replaced;
    std::optional<v1::Head> head;  // of the version that is served
    HeadWatch head_watch;
  };

  // Returns a function that logs the publication.
  std::function<void()> publish(DatabaseRegistry& registry, Served& served,
                                const Snapshot& snapshot);
  static void renew(DatabaseRegistry& registry, Served& served);
  void replace(DatabaseRegistry& registry, Served& served, bool changed);

  OfferPolicy policy_;
  Leader* leader_ = nullptr;
  std::vector<Served> served_;

  std::mutex mutex_;
  std::condition_variable_any requested_;
  bool reload_ = false;
};

}  // namespace blindfetch
