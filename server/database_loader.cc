#include "server/database_loader.h"

#include <algorithm>
#include <iomanip>
#include <utility>

#include "base/plural.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "host/shards/leader.h"
#include "host/storage/head_file.h"
#include "ingest/hidden_records.h"
#include "ingest/safeguards.h"
#include "layouts/signing/head.h"
#include "server/cache_folder.h"
#include "server/log.h"

namespace blindfetch {
namespace {

constexpr std::chrono::milliseconds kLookInterval(100);

// Between the tries of a version that fails to load, which take at most a tenth of the time.
constexpr std::chrono::steady_clock::duration kFirstWait = std::chrono::seconds(1);
constexpr std::chrono::steady_clock::duration kLongestWait = std::chrono::minutes(1);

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

Snapshot load(Source& source) {
  std::stringstream notices;
  Snapshot snapshot = source.load(notices);
  for (std::string line; std::getline(notices, line);) {
    log::write(log::Level::kWarning, "build_notice", line, {{"database", source.name()}});
  }
  require_own_head(snapshot);
  const hiding::OwnerSecret* secret = source.options().hiding_secret.get();
  require_secret_of(snapshot, secret);
  if (secret != nullptr && !snapshot.base->manifest().has_hiding()) {
    fail(ErrorKind::kInput, source.path().string(),
         " was built without --hide-records, so anyone could copy its records; build it with "
         "that, or serve it without");
  }
  return snapshot;
}

// Some schemes read nothing to prepare, and damage must show before the old version is gone.
void read_through(const Database& database) {
  database.slots().for_each_piece([](ByteView /*checked*/) {});
  for (const auto& [value, partition] : database.partitions()) read_through(*partition);
  for (const auto& bucket : database.buckets()) read_through(*bucket);
}

// A version that clients with the publisher's key take does not give way to one that they refuse.
void require_no_worse(const std::optional<v1::Head>& served, const Snapshot& next,
                      const std::string& name) {
  const WallTime now = std::chrono::system_clock::now();
  if (!served || !signing::term_fault(*served, name, now).empty()) return;
  if (!next.head) fail(ErrorKind::kInput, "it is not signed; if that is meant, restart the server");
  const v1::Head& head = next.head->head();
  const std::string fault = signing::term_fault(head, name, now);
  if (!fault.empty()) fail(ErrorKind::kInput, fault);
  if (head.serial() < served->serial() &&
      (head.base_hash() != served->base_hash() || head.delta_hash() != served->delta_hash())) {
    fail(ErrorKind::kInput,
         "it was signed earlier than the one that is served; its publisher must run "
         "`blindfetch-server renew`");
  }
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
                                              const Snapshot& snapshot) {
  const Stopwatch watch;
  const std::string& name = served.source.name();
  const v1::Manifest manifest = snapshot.manifest();
  Publication publication{served.cache_folder, snapshot.delta != nullptr};
  if (leader_ != nullptr) {
    publication.coordinate = [&](const std::string& version, const std::function<void()>& work) {
      leader_->prepare(name, version, work);
    };
  }
  std::string delta;
  if (snapshot.delta) {
    snapshot.delta->verify();
    delta = concat(" with a delta of ", counted(changed_keys(snapshot.delta->manifest()), "key"));
  }
  const std::string schemes = join(registry.publish(name, snapshot, policy_, publication));
  served.manifest = manifest;
  served.head = snapshot.head ? std::optional(snapshot.head->head()) : std::nullopt;
  served.checked_base = snapshot.base->file().id();
  served.base_version = snapshot.base->manifest().version();
  return [name, manifest, delta, schemes, seconds = watch.seconds()] {
    const std::string key =
        manifest.has_table() ? " keyed by " + quote(manifest.table().key_column()) : "";
    log::write(log::Level::kInfo, "serving",
               concat(name, ": serving version ", short_version(manifest.version()), ", ",
                      counted(manifest.record_count(), "record"), key, " in ",
                      format_size(database_bytes(manifest)), delta, ", ",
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
  const Snapshot snapshot = served->source.load(notices);
  const bool is_delta = snapshot.delta && snapshot.delta->manifest().version() == version;
  if (!is_delta && snapshot.base->manifest().version() != version) {
    fail(ErrorKind::kInput, served->source.path().string(), " has version ",
         short_version(snapshot.top().manifest().version()), " there and ", short_version(version),
         " on rank 0; give every rank the same file");
  }
  if (is_delta || served->is_replaced[0]) read_through(is_delta ? *snapshot.delta : *snapshot.base);
  OfferPolicy policy = policy_;
  policy.options.may_precompute = false;  // rank 0 keeps what is precomputed
  const Capacity capacity = batcher.capacity();
  ServedFile file = is_delta
                        ? ServedFile(name, snapshot.delta,
                                     choose_offering(policy, snapshot.base->manifest(), capacity))
                        : ServedFile(name, snapshot.base, policy, capacity);
  file.prepare(batcher, is_delta ? "" : served->cache_folder);
  if (!is_delta) remove_other_caches(served->cache_folder, name, file.versions());
  const auto earlier = std::exchange(served->is_replaced.at(is_delta ? 1 : 0), file.is_replaced);
  if (earlier) *earlier = true;
}

void DatabaseLoader::replace(DatabaseRegistry& registry, Served& served, bool changed) {
  const std::string& name = served.source.name();
  const auto start = std::chrono::steady_clock::now();
  const auto last_wait = std::exchange(served.wait, {});
  served.next_try.reset();
  try {
    const Snapshot snapshot = load(served.source);
    const bool is_damaged = registry.is_damaged(name);
    // Another copy of the same database is taken, since it may be mending a damaged one.
    if (snapshot.top().manifest().version() == served.manifest.version() && !changed &&
        !is_damaged) {
      log::write(log::Level::kInfo, "unchanged", name + ": unchanged", {{"database", name}});
      return;
    }
    // A database file has had this check from the command that wrote it.
    if (!served.source.is_built()) {
      require_like(served.manifest, snapshot.manifest(), name, served.source.options());
    }
    require_no_worse(served.head, snapshot, name);
    const bool has_same_base = snapshot.delta &&
                               served.checked_base == snapshot.base->file().id() &&
                               served.base_version == snapshot.base->manifest().version();
    if (!has_same_base || is_damaged) read_through(*snapshot.base);
    publish(registry, served, snapshot)();
  } catch (const std::exception& error) {
    log::write(log::Level::kError, "replacement_failed",
               concat(name, ": still serving version ", short_version(served.manifest.version()),
                      ", since the new one failed: ", error.what()),
               {{"database", name}, {"version", to_hex(bytes_of(served.manifest.version()))}});
    // The cause may pass, as a lack of memory or of descriptors does, while the file stays as it
    // is.
    const auto* known = dynamic_cast<const Error*>(&error);
    if (!served.source.is_built() ||
        (known != nullptr && known->kind() == ErrorKind::kVerification))
      return;
    const auto now = std::chrono::steady_clock::now();
    served.wait = std::max(std::clamp(2 * last_wait, kFirstWait, kLongestWait), 10 * (now - start));
    served.next_try = now + served.wait;
  }
}

void DatabaseLoader::renew(DatabaseRegistry& registry, Served& served) {
  const std::string& name = served.source.name();
  if (served.next_try) served.next_try = std::chrono::steady_clock::now();  // it may be for that
  if (!served.head) return;
  try {
    Snapshot snapshot = registry.snapshot(name);
    const std::string fault = take_renewal(served.source.path(), snapshot);
    if (!fault.empty()) fail(ErrorKind::kVerification, fault);
    if (!snapshot.head || snapshot.head->head().serial() == served.head->serial()) return;
    require_no_worse(served.head, snapshot, name);
    registry.renew(name, *snapshot.head);
    served.head = snapshot.head->head();
    const std::string expires = format_time(served.head->expires());
    log::write(log::Level::kInfo, "renewed", concat(name, ": signed until ", expires),
               {{"database", name}, {"expires", expires}});
  } catch (const std::exception& error) {
    log::write(log::Level::kError, "renewal_failed",
               concat(name, ": its head stays, since the new one failed: ", error.what()),
               {{"database", name}});
  }
}

void DatabaseLoader::watch(DatabaseRegistry& registry, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_);
    requested_.wait_for(lock, stop, kLookInterval, [&] { return reload_; });
    const bool all = std::exchange(reload_, false);
    lock.unlock();
    registry.forget_expired();
    for (Served& served : served_) {
      if (served.head) {
        served.head_watch.check(served.source.name(), *served.head,
                                std::chrono::system_clock::now());
      }
      if (stop.stop_requested() || !served.source.can_reload()) continue;
      if (served.source.has_new_renewal() || all) renew(registry, served);
      const bool changed =
          served.source.has_changed() ||
          (served.next_try && *served.next_try <= std::chrono::steady_clock::now());
      if (all || changed) replace(registry, served, changed);
    }
  }
}

void DatabaseLoader::request_reload() {
  const std::scoped_lock lock(mutex_);
  reload_ = true;
  requested_.notify_one();
}

}  // namespace blindfetch
