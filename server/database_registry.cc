#include "server/database_registry.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "server/cache_folder.h"

namespace blindfetch {

uint64_t DatabaseRegistry::required_by_others(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  uint64_t bytes = 0;
  for (const auto& [other, entry] : entries_)
    bytes += other == name ? 0 : entry->whole.required_bytes;
  return bytes;
}

std::vector<std::string> DatabaseRegistry::publish(const std::string& name,
                                                   const std::shared_ptr<const Database>& database,
                                                   const OfferPolicy& policy,
                                                   const std::filesystem::path& cache_folder) {
  const std::optional<v1::ClientLimits> limits = client_limits(policy);
  std::set<std::string> versions;
  const auto serve = [&](const std::shared_ptr<const Database>& part) {
    const v1::Manifest& manifest = part->manifest();
    const size_t partitions = part == database ? 0 : database->manifest().partitions().count();
    const Offering offering = choose_offering(policy, manifest, batcher_.capacity(), partitions);
    ServedDatabase served(name, part, offering);
    served.require_room(batcher_.capacity().all, required_by_others(name));
    served.prepare(batcher_, offering, cache_prefix(cache_folder, name, manifest.version()));
    if (limits) *served.description.mutable_client_limits() = *limits;
    versions.insert(manifest.version());
    return served;
  };
  const auto entry = std::make_shared<Entry>(Entry{serve(database)});
  for (const auto& [value, partition] : database->partitions()) {
    ServedDatabase served = serve(partition);
    served.description.set_partition(value);
    entry->partitions.emplace(value, std::move(served));
  }
  remove_other_caches(cache_folder, name, versions);
  entry->published = std::chrono::system_clock::now();
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Entry> replaced = std::exchange(entries_[name], entry);
  lock.unlock();  // freeing it may take a while
  if (replaced) *replaced->expiry = std::chrono::steady_clock::now() + grace_;
  std::vector<std::string> schemes;
  for (const v1::Offer& offer : entry->whole.description.offers()) {
    if (std::ranges::count(schemes, offer.scheme()) == 0) schemes.push_back(offer.scheme());
  }
  for (const v1::Offer& offer : entry->whole.description.batch_offers()) {
    schemes.push_back(
        concat(offer.scheme(), " in batches of ", database->manifest().batch().keys()));
  }
  return schemes;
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
  for (const auto& [name, entry] : entries_) {
    const bool is_the_only_one = request.database().empty() && entries_.size() == 1;
    if (request.has_database() && request.database() != name && !is_the_only_one) {
      response.add_other_databases(name);
      continue;
    }
    const auto part = entry->partitions.find(request.partition());
    const bool narrow = request.has_partition() && part != entry->partitions.end();
    *response.add_databases() = (narrow ? part->second : entry->whole).description;
  }
  return response;
}

std::vector<DatabaseRegistry::Status> DatabaseRegistry::statuses() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Status> all;
  all.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) {
    all.push_back({name, entry->whole.database, entry->published});
  }
  return all;
}

void DatabaseRegistry::note_damage(const v1::Open& open) const {
  const std::shared_ptr<const Entry> entry = find(open.database());
  const auto is_opened = [&](const ServedDatabase& served) {
    return served.database->manifest().version() == open.version();
  };
  if (is_opened(entry->whole) || std::ranges::any_of(entry->partitions, [&](const auto& part) {
        return is_opened(part.second);
      })) {
    *entry->damaged = true;
  }
}

bool DatabaseRegistry::is_damaged(const std::string& name) const {
  const std::shared_ptr<const Entry> entry = find(name);
  return *entry->damaged || !entry->whole.database->is_readable();
}

std::vector<DatabaseRegistry::NamedPool> DatabaseRegistry::pools() const {
  std::vector<NamedPool> pools;
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, entry] : entries_) {
    for (const auto& [scheme, server] : entry->whole.servers) {
      if (const auto pool = server->pool()) pools.push_back({*pool, name, scheme});
    }
  }
  return pools;
}

std::shared_ptr<const DatabaseRegistry::Entry> DatabaseRegistry::find(
    const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end()) fail(ErrorKind::kNotFound, "there is no database ", quote(name));
  return found->second;
}

const ServedDatabase& DatabaseRegistry::version_of(const Entry& entry, const std::string& version) {
  if (entry.whole.database->manifest().version() == version) return entry.whole;
  for (const auto& [value, served] : entry.partitions) {
    if (served.database->manifest().version() == version) return served;
  }
  fail(ErrorKind::kStale, "the database has changed since it was described; try again");
}

ByteSource DatabaseRegistry::catalog(const v1::CatalogRequest& request) const {
  const auto database = version_of(*find(request.database()), request.version()).database;
  return database->catalog().owning(database);
}

std::unique_ptr<ServerStream> DatabaseRegistry::open(const v1::Open& request,
                                                     const Flow& flow) const {
  const std::shared_ptr<const Entry> entry = find(request.database());
  const ServedDatabase& served = version_of(*entry, request.version());
  const v1::Offer& wanted = request.offer();
  // One server gets only ciphertexts, where a party gets shares and seeds.
  const auto stream_of = [&](std::unique_ptr<Session> session) {
    const Secrecy secrecy =
        server_scheme_named(wanted.scheme()).several_parties ? Secrecy::kSecret : Secrecy::kPublic;
    return std::make_unique<ServerStream>(std::move(session), batcher_, flow, secrecy,
                                          entry->expiry);
  };
  if (request.own_parameters()) {
    return stream_of(client_driven_.open({served.database, batcher_, served.options},
                                         served.description, wanted, calibration_));
  }
  return stream_of(served.open(request));
}

}  // namespace blindfetch
