#include "server/library.h"

#include <utility>

#include "base/text.h"
#include "schemes/layouts/layout.h"

namespace blindfetch {

void Library::publish(const std::string& name, const std::shared_ptr<const Database>& database,
                      std::span<const ServerScheme> schemes, const SchemeOptions& options,
                      const std::filesystem::path& cache_folder) {
  // This refuses what no client of this release could read.
  open_layout(database->manifest())->set_catalog(database->catalog().all());
  const auto entry = std::make_shared<Entry>();
  entry->database = database;
  entry->description.set_name(name);
  entry->description.set_party(options.party);
  entry->description.set_parties(options.parties);
  *entry->description.mutable_manifest() = database->manifest();
  for (const ServerScheme& scheme : schemes) {
    const v1::Offer& offer = *entry->description.add_offers() =
        scheme.offer(database->manifest(), options);
    const std::filesystem::path cache =
        cache_folder.empty() ? "" : cache_folder / concat(name, '.', scheme.name);
    entry->servers.push_back(
        scheme.prepare({database, batcher_, options, cache}, offer.parameters()));
  }
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Entry> replaced = std::exchange(entries_[name], entry);
  lock.unlock();  // freeing it may take a while
  if (replaced) *replaced->expiry = std::chrono::steady_clock::now() + grace_;
}

v1::DescribeResponse Library::describe() const {
  v1::DescribeResponse response;
  const DeviceInfo device = batcher_.device_info();
  response.set_device(device.kind);
  response.set_isa(device.isa);
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, entry] : entries_) *response.add_databases() = entry->description;
  return response;
}

std::vector<PoolStatus> Library::pools() const {
  std::vector<PoolStatus> pools;
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, entry] : entries_) {
    for (const auto& server : entry->servers) {
      if (const std::optional<PoolStatus> pool = server->pool()) pools.push_back(*pool);
    }
  }
  return pools;
}

std::shared_ptr<const Library::Entry> Library::find(const std::string& name,
                                                    const std::string& version) const {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end()) fail(ErrorKind::kNotFound, "there is no database ", quote(name));
  if (version != found->second->description.manifest().version()) {
    fail(ErrorKind::kStale, "the database has changed since it was described; try again");
  }
  return found->second;
}

ByteSource Library::catalog(const v1::CatalogRequest& request) const {
  const auto database = find(request.database(), request.version())->database;
  return {database->catalog().size,
          [database](uint64_t offset, ByteSpan into) { database->catalog().read(offset, into); }};
}

std::unique_ptr<Exchange> Library::open(const v1::Open& request) const {
  const std::shared_ptr<const Entry> entry = find(request.database(), request.version());
  const v1::Offer& wanted = request.offer();
  for (size_t i = 0; i < entry->servers.size(); ++i) {
    const v1::Offer& offer = entry->description.offers(static_cast<int>(i));
    if (offer.scheme() == wanted.scheme() && offer.revision() == wanted.revision()) {
      return std::make_unique<Exchange>(entry->servers[i]->open(wanted.parameters()),
                                        entry->expiry);
    }
  }
  fail(ErrorKind::kStale, "the scheme ", quote(wanted.scheme()), " at revision ", wanted.revision(),
       " is not on offer");
}

}  // namespace blindfetch
