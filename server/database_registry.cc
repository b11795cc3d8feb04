#include "server/database_registry.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "server/cache_folder.h"
#include "server/log.h"

namespace blindfetch {
namespace {

std::vector<std::string> scheme_names_of(const v1::Database& description) {
  std::vector<std::string> schemes;
  for (const v1::Offer& offer : description.offers()) {
    if (std::ranges::count(schemes, offer.scheme()) == 0) schemes.push_back(offer.scheme());
  }
  for (const v1::Offer& offer : description.batch_offers()) {
    schemes.push_back(
        concat(offer.scheme(), " in batches of ", description.manifest().batch().keys()));
  }
  return schemes;
}

}  // namespace

uint64_t DatabaseRegistry::required_by_others(const std::string& name) const {
  uint64_t bytes = 0;
  for (const auto& [other, history] : histories()) {
    bytes += other == name ? 0 : history->current().base->whole().required_bytes;
  }
  return bytes;
}

// Most of what earlier versions hold can be evicted, but not all, and they must not block a new
// one.
std::shared_ptr<const ServedFile> DatabaseRegistry::prepare(
    const std::string& name, const std::function<std::unique_ptr<ServedFile>()>& make,
    const Publication& publication) {
  for (;;) {
    std::unique_ptr<ServedFile> file = make();
    const v1::Manifest& manifest = file->whole().database->manifest();
    file->whole().require_room(batcher_.capacity().all, required_by_others(name));
    const auto work = [&] {
      file->prepare(batcher_, manifest.has_delta() ? "" : publication.cache_folder);
    };
    try {
      if (publication.coordinate) {
        publication.coordinate(manifest.version(), work);
      } else {
        work();
      }
      return file;
    } catch (const OverBudget& error) {
      if (!forget(name, {})) throw;
      log::write(log::Level::kWarning, "earlier_versions_dropped",
                 concat(name, ": dropping the earlier versions, since ", error.what()),
                 {{"database", name}});
    }
  }
}

std::vector<std::string> DatabaseRegistry::publish(const std::string& name,
                                                   const Snapshot& snapshot,
                                                   const OfferPolicy& policy,
                                                   const Publication& publication) {
  ServedVersion version{.manifest = snapshot.manifest(),
                        .partitions = snapshot.partitions(),
                        .head = snapshot.head,
                        .partition_tree = snapshot.partition_tree()};
  if (const Shared history = find_if_there(name); history && publication.keeps_base) {
    const std::shared_ptr<const ServedFile>& base = history->current().base;
    const std::string& hash = base->whole().database->manifest().version();
    if (hash == snapshot.base->manifest().version() && !base->is_damaged()) version.base = base;
  }
  if (!version.base) {
    const auto make = [&] {
      return std::make_unique<ServedFile>(name, snapshot.base, policy, batcher_.capacity());
    };
    version.base = prepare(name, make, publication);
    remove_other_caches(publication.cache_folder, name, version.base->versions());
  }
  const ServedDatabase& whole = version.base->whole();
  if (snapshot.delta) {
    const auto make = [&] {
      return std::make_unique<ServedFile>(name, snapshot.delta, whole.offering);
    };
    version.delta = prepare(name, make, publication);
  }
  version.published = std::chrono::system_clock::now();
  VersionHistory history;
  if (const Shared earlier = find_if_there(name)) history = *earlier;
  const VersionHistory::Clock::time_point now = VersionHistory::Clock::now();
  history.add(std::make_shared<const ServedVersion>(version), now);
  history.forget_expired(retention_, now);
  set_history(name, std::move(history));
  return scheme_names_of(whole.description);
}

void DatabaseRegistry::renew(const std::string& name, const v1::SignedHead& head) {
  VersionHistory history = *find(name);
  ServedVersion version = history.current();
  version.head = head;
  history.add(std::make_shared<const ServedVersion>(std::move(version)),
              VersionHistory::Clock::now());
  set_history(name, std::move(history));
}

// What it replaces is freed outside the lock, since that may take a while.
void DatabaseRegistry::set_history(const std::string& name, VersionHistory history) {
  const Shared next = std::make_shared<const VersionHistory>(std::move(history));
  std::unique_lock lock(mutex_);
  const Shared earlier = std::exchange(histories_[name], next);
  lock.unlock();
  if (!earlier) return;
  const auto kept = next->files();
  for (const std::shared_ptr<const ServedFile>& file : earlier->files()) {
    if (file != next->current().base && file != next->current().delta) *file->is_replaced = true;
    if (!kept.contains(file)) *file->expiry = VersionHistory::Clock::now() + grace_;
  }
}

// Returns whether any earlier version was past its time.
bool DatabaseRegistry::forget(const std::string& name, const Retention& retention) {
  const Shared earlier = find_if_there(name);
  if (!earlier) return false;
  VersionHistory history = *earlier;
  if (!history.forget_expired(retention, VersionHistory::Clock::now())) return false;
  set_history(name, std::move(history));
  return true;
}

void DatabaseRegistry::forget_expired() {
  for (const auto& [name, history] : histories()) forget(name, retention_);
}

v1::DescribeResponse DatabaseRegistry::describe(const v1::DescribeRequest& request) const {
  v1::DescribeResponse response;
  const DeviceInfo device = batcher_.device_info();
  response.set_device(device.kind);
  response.set_isa(device.isa);
  *response.mutable_speeds() = calibration_.message();
  if (const Placement placed = placement(); placed.disk > 0) {
    response.set_disk_share(static_cast<double>(placed.disk) /
                            static_cast<double>(placed.disk + placed.ram + placed.gpu));
  }
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, history] : histories_) {
    const bool is_the_only_one = request.database().empty() && histories_.size() == 1;
    if (request.has_database() && request.database() != name && !is_the_only_one) {
      response.add_other_databases(name);
      continue;
    }
    const ServedVersion& version = history->version_or_current(request.version());
    version.top().note_use();
    v1::Database& described = *response.add_databases() = version.describe(request);
    if (!request.with_versions()) continue;
    for (std::string& hash : history->hashes()) described.add_versions(std::move(hash));
  }
  return response;
}

std::vector<DatabaseRegistry::Status> DatabaseRegistry::statuses() const {
  std::vector<Status> all;
  for (const auto& [name, history] : histories()) {
    const ServedVersion& version = history->current();
    all.push_back({name, version.snapshot(), version.published, history->size() - 1});
  }
  return all;
}

void DatabaseRegistry::note_damage(const v1::Open& open) const {
  if (const auto file = find(open.database())->find(open.version(), true).file) file->note_damage();
}

bool DatabaseRegistry::is_damaged(const std::string& name) const {
  const Shared history = find(name);
  return history->current().base->is_damaged() || history->current().top().is_damaged();
}

std::vector<DatabaseRegistry::NamedPool> DatabaseRegistry::pools() const {
  std::vector<NamedPool> pools;
  for (const auto& [name, history] : histories()) {
    for (const auto& [scheme, server] : history->current().base->whole().servers) {
      if (const auto pool = server->pool()) pools.push_back({*pool, name, scheme});
    }
  }
  return pools;
}

std::map<std::string, DatabaseRegistry::Shared> DatabaseRegistry::histories() const {
  const std::scoped_lock lock(mutex_);
  return histories_;
}

DatabaseRegistry::Shared DatabaseRegistry::find_if_there(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = histories_.find(name);
  return found == histories_.end() ? nullptr : found->second;
}

DatabaseRegistry::Shared DatabaseRegistry::find(const std::string& name) const {
  Shared history = find_if_there(name);
  if (!history) fail(ErrorKind::kNotFound, "there is no database ", quote(name));
  return history;
}

VersionHistory::Found DatabaseRegistry::use(const std::string& name, const std::string& version,
                                            bool accepts_replaced) const {
  VersionHistory::Found found = find(name)->find(version, accepts_replaced);
  if (!found.file) {
    fail(ErrorKind::kStale, "the database has changed since it was described; try again");
  }
  found.file->note_use();
  return found;
}

ByteSource DatabaseRegistry::catalog(const v1::CatalogRequest& request) const {
  const auto database =
      use(request.database(), request.version(), request.accepts_replaced()).database->database;
  return database->catalog().owning(database);
}

std::unique_ptr<ServerStream> DatabaseRegistry::open(const v1::Open& request,
                                                     const Flow& flow) const {
  if (!request.if_current().empty()) use(request.database(), request.if_current(), false);
  const VersionHistory::Found found =
      use(request.database(), request.version(), request.accepts_replaced());
  const ServedDatabase& served = *found.database;
  if (!request.if_current().empty() && request.party() != served.description.party()) {
    fail(ErrorKind::kStale, "this is not the party that was described; try again");
  }
  const v1::Offer& wanted = request.offer();
  std::unique_ptr<Session> session =
      request.own_parameters()
          ? client_driven_.open({served.database, batcher_, served.offering.options},
                                served.description, wanted, calibration_)
          : served.open(request);
  // One server gets only ciphertexts, where a party gets shares and seeds.
  const Secrecy secrecy =
      server_scheme_named(wanted.scheme()).several_parties ? Secrecy::kSecret : Secrecy::kPublic;
  return std::make_unique<ServerStream>(std::move(session), batcher_, flow, secrecy,
                                        found.file->expiry);
}

}  // namespace blindfetch
