#include "server/database_registry.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "layouts/layout.h"
#include "layouts/registry.h"
#include "planner/batches.h"
#include "schemes/batch/server.h"
#include "server/cache_folder.h"
#include "server/log.h"

namespace blindfetch {

DatabaseRegistry::Served DatabaseRegistry::prepare(const std::string& name,
                                                   const std::shared_ptr<const Database>& database,
                                                   const Offering& offering,
                                                   const std::filesystem::path& cache) const {
  // This refuses what no client of this release could read.
  open_layout(database->manifest())->set_catalog(database->catalog().all());
  const SchemeOptions& options = offering.options;
  Served served{database, {}, options};
  served.description.set_name(name);
  served.description.set_party(options.party);
  served.description.set_parties(options.parties);
  served.description.set_dynamic(options.dynamic);
  *served.description.mutable_manifest() = database->manifest();
  v1::Database& description = served.description;
  uint64_t batch_bytes = 0;
  for (const ServerScheme& scheme : offering.schemes) {
    v1::Offer offer = *description.add_offers() = scheme.offer(database->manifest(), options);
    if (scheme.earlier_parameters != nullptr) {
      offer.set_revision(offer.revision() - 1);
      offer.set_parameters(scheme.earlier_parameters(database->manifest(), offer.parameters()));
      *description.add_offers() = offer;
    }
    if (!database->manifest().has_batch() || !batch::serves_batches(scheme)) continue;
    try {
      const Candidate batches = weigh_batches(scheme, description, options);
      *description.add_batch_offers() = batches.offer;
      batch_bytes += batches.estimate.resident_bytes;
    } catch (const Error& error) {
      log::write(log::Level::kWarning, "no_batches", concat(name, ": ", error.what()),
                 {{"database", name}});
    }
  }
  if (batch_bytes > 0) require_room(served, batch_bytes);

  // What is prepared last has the first claim on memory, and single look-ups should have it.
  for (const bool for_batches : {true, false}) {
    for (const v1::Offer& offer : for_batches ? description.batch_offers() : description.offers()) {
      std::unique_ptr<SchemeServer>& server =
          (for_batches ? served.batch_servers : served.servers)[offer.scheme()];
      if (server) continue;  // it answers the earlier revision too
      batcher_.agree(concat(offer.SerializeAsString(), options.party, '/', options.parties));
      const ServerScheme& scheme =
          *std::ranges::find(offering.schemes, offer.scheme(), &ServerScheme::name);
      const ServerContext context{
          database, batcher_, options,
          cache.empty() ? ""
                        : concat(cache.string(), '.', scheme.name, for_batches ? "-batch" : "")};
      server = for_batches ? batch::prepare_buckets(scheme, context, offer.parameters())
                           : scheme.prepare(context, offer.parameters());
    }
  }
  return served;
}

// Batches that were read from disk in every scan would be slower than the single look-ups that they
// stand for, and a client cannot tell.
void DatabaseRegistry::require_room(Served& served, uint64_t batch_bytes) const {
  const v1::Database& description = served.description;
  std::set<std::string> counted;
  served.required_bytes = batch_bytes;
  for (const v1::Offer& offer : description.offers()) {
    if (!counted.insert(offer.scheme()).second) continue;
    served.required_bytes += resident_bytes_of(description, offer);
  }
  uint64_t others = 0;
  std::unique_lock lock(mutex_);
  for (const auto& [name, entry] : entries_) {
    others += name == description.name() ? 0 : entry->whole.required_bytes;
  }
  lock.unlock();
  const uint64_t budget = batcher_.capacity().all;
  if (served.required_bytes + others <= budget) return;
  throw OverBudget(concat(description.name(), " needs ", format_size(served.required_bytes),
                          " of memory, of which ", format_size(batch_bytes), " is for batches of ",
                          description.manifest().batch().keys(), " keys, and the budget ",
                          others > 0 ? "that other databases leave " : "", "is ",
                          format_size(budget - std::min(budget, others)),
                          "; raise --memory, or build it with a smaller --batch or none"));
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
    Served served =
        prepare(name, part, choose_offering(policy, manifest, batcher_.capacity(), partitions),
                cache_prefix(cache_folder, name, manifest.version()));
    if (limits) *served.description.mutable_client_limits() = *limits;
    versions.insert(manifest.version());
    return served;
  };
  const auto entry = std::make_shared<Entry>(Entry{serve(database)});
  for (const auto& [value, partition] : database->partitions()) {
    Served served = serve(partition);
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
  const auto is_opened = [&](const Served& served) {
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

const DatabaseRegistry::Served& DatabaseRegistry::version_of(const Entry& entry,
                                                             const std::string& version) {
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
  const Served& served = version_of(*entry, request.version());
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
  const v1::Database& description = served.description;
  for (const v1::Offer& offer :
       request.batch() ? description.batch_offers() : description.offers()) {
    if (offer.scheme() == wanted.scheme() && offer.revision() == wanted.revision()) {
      const auto& servers = request.batch() ? served.batch_servers : served.servers;
      return stream_of(servers.at(offer.scheme())->open(wanted.parameters()));
    }
  }
  fail(ErrorKind::kStale, "the scheme ", quote(wanted.scheme()), " at revision ", wanted.revision(),
       " is not on offer", request.batch() ? " for batches" : "");
}

}  // namespace blindfetch
