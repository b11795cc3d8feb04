#include "server/served_file.h"

#include "server/cache_folder.h"

namespace blindfetch {

ServedFile::ServedFile(const std::string& name, const std::shared_ptr<const Database>& base,
                       const OfferPolicy& policy, const Capacity& capacity)
    : whole_(name, base, choose_offering(policy, base->manifest(), capacity)) {
  const std::optional<v1::ClientLimits> limits = client_limits(policy);
  if (limits) *whole_.description.mutable_client_limits() = *limits;
  const size_t count = base->manifest().partitions().count();
  for (const auto& [value, part] : base->partitions()) {
    ServedDatabase served(name, part, choose_offering(policy, part->manifest(), capacity, count));
    served.description.set_partition(value);
    if (limits) *served.description.mutable_client_limits() = *limits;
    partitions_.emplace(value, std::move(served));
  }
}

ServedFile::ServedFile(const std::string& name, const std::shared_ptr<const Database>& delta,
                       const Offering& base_offering)
    : whole_(name, delta, choose_delta_offering(base_offering, delta->manifest())) {}

void ServedFile::prepare(Batcher& batcher, const std::filesystem::path& cache_folder) {
  const auto prepare_one = [&](ServedDatabase& served) {
    const v1::Database& description = served.description;
    served.prepare(batcher,
                   cache_prefix(cache_folder, description.name(), description.manifest().version()),
                   is_replaced);
  };
  prepare_one(whole_);
  for (auto& [value, served] : partitions_) prepare_one(served);
}

const ServedDatabase* ServedFile::partition(const std::string& value) const {
  const auto found = partitions_.find(value);
  return found == partitions_.end() ? nullptr : &found->second;
}

const ServedDatabase* ServedFile::find(const std::string& version) const {
  if (whole_.database->manifest().version() == version) return &whole_;
  for (const auto& [value, served] : partitions_) {
    if (served.database->manifest().version() == version) return &served;
  }
  return nullptr;
}

std::set<std::string> ServedFile::versions() const {
  std::set<std::string> all{whole_.database->manifest().version()};
  for (const auto& [value, served] : partitions_) all.insert(served.database->manifest().version());
  return all;
}

ServedFile::Clock::time_point ServedFile::last_use() const {
  if (expiry.use_count() > 1) note_use();
  return last_use_;
}

}  // namespace blindfetch
