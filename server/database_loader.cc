#include "server/database_loader.h"

#include <algorithm>
#include <iomanip>
#include <utility>

#include "base/stopwatch.h"
#include "base/text.h"
#include "host/shards/leader.h"
#include "ingest/safeguards.h"
#include "server/cache_folder.h"
#include "server/log.h"

namespace blindfetch {
namespace {

constexpr std::chrono::milliseconds kLookInterval(250);

// An input is built afresh at each start, so by default nothing is left beside it.
std::filesystem::path cache_folder(const ServeOptions& options, const Source& source) {
  if (options.no_cache) return {};
  if (options.cache) return *options.cache;
  return source.is_built() && source.path() != "-" ? cache_folder_beside(source.path()) : "";
}

void log_placement(const Placement& placed) {
  log::write(log::Level::kInfo, "placed",
             concat(placed.gpu > 0 ? format_size(placed.gpu) + " on the GPU, " : "",
                    format_size(placed.ram), " in memory, ", format_size(placed.disk),
                    " read from disk in every scan"),
             {{"gpu_bytes", placed.gpu}, {"ram_bytes", placed.ram}, {"disk_bytes", placed.disk}});
}

std::shared_ptr<const Database> load(Source& source) {
  std::stringstream notices;
  std::shared_ptr<const Database> database = source.load(notices);
  for (std::string line; std::getline(notices, line);) {
    log::write(log::Level::kWarning, "build_notice", line, {{"database", source.name()}});
  }
  return database;
}

// Some schemes read nothing to prepare, and damage must show before the old version is gone.
void read_through(const Database& database) {
  database.slots().for_each_piece([](ByteView /*checked*/) {});
  for (const auto& [value, partition] : database.partitions()) read_through(*partition);
  for (const auto& bucket : database.buckets()) read_through(*bucket);
}

}  // namespace

DatabaseLoader::DatabaseLoader(const ServeOptions& options) : policy_(options.policy()) {
  // A client tells parties apart by their numbers, and so knows one server at two addresses.
  if (options.scheme_options.party == 0 &&
      std::ranges::any_of(schemes_named_by_options(policy_), &ServerScheme::several_parties)) {
    fail(ErrorKind::kInput, "a scheme of several parties needs --party I/N, to say which this is");
  }
  bool any_input = false;
  for (const std::string& path : options.paths) {
    Source source(path, options.build);
    for (const Served& other : served_) {
      if (other.source.name() != source.name()) continue;
      fail(ErrorKind::kInput, "two databases would be named ", quote(source.name()),
           "; rename one file");
    }
    any_input = any_input || !source.is_built();
    const std::filesystem::path cache = cache_folder(options, source);
    served_.push_back({std::move(source), cache});
  }
  if (std::error_code error;
      options.cache && !std::filesystem::is_directory(*options.cache, error)) {
    std::filesystem::create_directories(*options.cache, error);
    if (error) {
      fail(ErrorKind::kInput, "--cache: cannot create the folder ", quote(*options.cache), ": ",
           error.message());
    }
  }
  if (options.build.any() && !any_input) {
    fail(ErrorKind::kInput, "options such as --key apply when an input is built, and ",
         options.paths[0], " is built already; leave them out");
  }
}

std::function<void()> DatabaseLoader::publish(DatabaseRegistry& registry, Served& served,
                                              const std::shared_ptr<const Database>& database) {
  const Stopwatch watch;
  const std::string& name = served.source.name();
  const v1::Manifest& manifest = database->manifest();
  std::string schemes;
  const auto work = [&] {
    schemes = join(registry.publish(name, database, policy_, served.cache_folder));
  };
  if (leader_ != nullptr) {
    leader_->prepare(name, manifest.version(), work);
  } else {
    work();
  }
  served.manifest = manifest;
  return [name, manifest, schemes, seconds = watch.seconds()] {
    const std::string key =
        manifest.has_table() ? " keyed by " + quote(manifest.table().key_column()) : "";
    log::write(log::Level::kInfo, "serving",
               concat(name, ": serving version ", short_version(manifest.version()), ", ",
                      manifest.record_count(), " records", key, " in ",
                      format_size(database_bytes(manifest)), ", ",
                      format_size(lookup_bytes(manifest)), " a look-up, prepared for ", schemes,
                      " in ", std::fixed, std::setprecision(1), seconds, " s"),
               {{"database", name},
                {"version", to_hex(bytes_of(manifest.version()))},
                {"records", manifest.record_count()},
                {"bytes", database_bytes(manifest)},
                {"seconds", seconds}});
  };
}

void DatabaseLoader::publish_all(DatabaseRegistry& registry, Leader* leader) {
  leader_ = leader;
  // Logged once all has gone well, so that a failure to start is one line.
  std::vector<std::function<void()>> entries;
  entries.reserve(served_.size());
  for (Served& served : served_) entries.push_back(publish(registry, served, load(served.source)));
  for (const auto& entry : entries) entry();
  log_placement(registry.placement());
}

void DatabaseLoader::prepare_on_follower(Batcher& batcher, const std::string& name,
                                         const std::string& version) {
  const auto served =
      std::ranges::find_if(served_, [&](const Served& one) { return one.source.name() == name; });
  if (served == served_.end()) {
    fail(ErrorKind::kInput, "it has no database ", quote(name), "; give every rank the same paths");
  }
  std::ostringstream notices;  // rank 0 has logged the same
  const std::shared_ptr<const Database> database = served->source.load(notices);
  if (database->manifest().version() != version) {
    fail(ErrorKind::kInput, served->source.path().string(), " has version ",
         short_version(database->manifest().version()), " there and ", short_version(version),
         " on rank 0; give every rank the same file");
  }
  if (!served->manifest.version().empty()) read_through(*database);
  OfferPolicy policy = policy_;
  policy.options.may_precompute = false;  // rank 0 keeps what is precomputed
  DatabaseRegistry(batcher).publish(name, database, policy, served->cache_folder);
  served->manifest = database->manifest();
}

void DatabaseLoader::replace(DatabaseRegistry& registry, Served& served, bool changed) {
  const std::string& name = served.source.name();
  try {
    const auto database = load(served.source);
    // Another copy of the same database is taken, since it may be mending a damaged one.
    if (database->manifest().version() == served.manifest.version() && !changed &&
        !registry.is_damaged(name)) {
      log::write(log::Level::kInfo, "unchanged", name + ": unchanged", {{"database", name}});
      return;
    }
    // A database file has had this check from the command that wrote it.
    if (!served.source.is_built()) {
      require_like(served.manifest, database->manifest(), name, served.source.options());
    }
    read_through(*database);
    publish(registry, served, database)();
  } catch (const std::exception& error) {
    log::write(log::Level::kError, "replacement_failed",
               concat(name, ": still serving version ", short_version(served.manifest.version()),
                      ", since the new one failed: ", error.what()),
               {{"database", name}, {"version", to_hex(bytes_of(served.manifest.version()))}});
  }
}

void DatabaseLoader::watch(DatabaseRegistry& registry, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_);
    requested_.wait_for(lock, stop, kLookInterval, [&] { return reload_; });
    const bool all = std::exchange(reload_, false);
    lock.unlock();
    for (Served& served : served_) {
      if (stop.stop_requested() || !served.source.can_reload()) continue;
      if (const bool changed = served.source.has_changed(); all || changed) {
        replace(registry, served, changed);
      }
    }
  }
}

void DatabaseLoader::request_reload() {
  const std::scoped_lock lock(mutex_);
  reload_ = true;
  requested_.notify_one();
}

}  // namespace blindfetch
