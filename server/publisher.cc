#include "server/publisher.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "base/stopwatch.h"
#include "base/text.h"

namespace blindfetch {
namespace {

constexpr std::chrono::milliseconds kLookInterval(250);

// An input is built afresh at each start, so by default nothing is left beside it.
std::filesystem::path cache_folder(const ServeOptions& options, const Source& source) {
  if (options.no_cache) return {};
  if (options.cache) return *options.cache;
  return source.is_built() && source.path() != "-" ? source.path().string() + ".cache" : "";
}

std::string placement_line(const Placement& placed) {
  return concat(placed.gpu > 0 ? format_size(placed.gpu) + " on the GPU, " : "",
                format_size(placed.ram), " in memory, ", format_size(placed.disk),
                " read from disk in every pass");
}

}  // namespace

Publisher::Publisher(const ServeOptions& options) : policy_(options.policy()) {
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

std::string Publisher::publish(Library& library, Served& served,
                               const std::shared_ptr<const Database>& database) {
  const Stopwatch watch;
  const v1::Manifest& manifest = database->manifest();
  const std::vector<std::string> schemes =
      library.publish(served.source.name(), database, policy_, served.cache_folder);
  served.version = manifest.version();
  const std::string key =
      manifest.has_table() ? " keyed by " + quote(manifest.table().key_column()) : "";
  return fmt::format(
      "{}: serving version {:.12}, {} records{} in {}, {} a look-up, prepared for {} in {:.1f} s",
      served.source.name(), to_hex(bytes_of(served.version)), manifest.record_count(), key,
      format_size(database_bytes(manifest)), format_size(lookup_bytes(manifest)), join(schemes),
      watch.seconds());
}

void Publisher::publish_all(Library& library) {
  // Logged once all has gone well, so that a failure to start is one line.
  std::vector<std::string> lines;
  lines.reserve(served_.size());
  for (Served& served : served_) lines.push_back(publish(library, served, served.source.load()));
  for (const std::string& line : lines) spdlog::info("{}", line);
  spdlog::info("{}", placement_line(library.placement()));
}

void Publisher::replace(Library& library, Served& served, bool changed) {
  const std::string& name = served.source.name();
  try {
    const auto database = served.source.load();
    // Another copy of the same database is taken, since it may be mending a damaged one.
    if (database->manifest().version() == served.version && !changed) {
      spdlog::info("{}: unchanged", name);
      return;
    }
    // Some schemes read nothing to prepare, and damage must show before the old version is gone.
    database->slots().for_each_piece([](ByteView /*checked*/) {});
    for (const auto& [value, partition] : database->partitions()) {
      partition->slots().for_each_piece([](ByteView /*checked*/) {});
    }
    spdlog::info("{}", publish(library, served, database));
  } catch (const std::exception& error) {
    spdlog::error("{}: still serving version {:.12}, since the new one failed: {}", name,
                  to_hex(bytes_of(served.version)), printable(error.what()));
  }
}

void Publisher::watch(Library& library, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_);
    requested_.wait_for(lock, stop, kLookInterval, [&] { return reload_; });
    const bool all = std::exchange(reload_, false);
    lock.unlock();
    for (Served& served : served_) {
      if (stop.stop_requested() || !served.source.can_reload()) continue;
      if (const bool changed = served.source.has_changed(); all || changed) {
        replace(library, served, changed);
      }
    }
  }
}

void Publisher::request_reload() {
  const std::scoped_lock lock(mutex_);
  reload_ = true;
  requested_.notify_one();
}

}  // namespace blindfetch
