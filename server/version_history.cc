#include "server/version_history.h"

#include <algorithm>
#include <map>

namespace blindfetch {

Snapshot ServedVersion::snapshot() const {
  Snapshot snapshot(base->whole().database, delta ? delta->whole().database : nullptr);
  snapshot.head = head;
  return snapshot;
}

v1::Database ServedVersion::describe(const v1::DescribeRequest& request) const {
  const bool is_narrow =
      request.has_partition() && std::ranges::any_of(partitions.entries(), [&](const auto& entry) {
        return entry.value() == request.partition();
      });
  // A partition that only the delta has is looked for in the whole base.
  const ServedDatabase* part = is_narrow ? base->partition(request.partition()) : nullptr;
  const v1::Database& under = (part != nullptr ? *part : base->whole()).description;
  v1::Database described = delta ? delta->whole().description : under;
  if (delta) {
    v1::Database& nested = *described.mutable_base() = under;
    nested.clear_name();
    nested.clear_party();
    nested.clear_parties();
    nested.clear_partition();
  }
  if (is_narrow) described.set_partition(request.partition());
  if (request.with_partitions()) *described.mutable_partitions() = partitions;
  if (head) *described.mutable_head() = *head;
  if (partition_tree && request.has_partition()) {
    *described.mutable_partition_proof() = partition_tree->prove(request.partition());
  }
  return described;
}

void VersionHistory::add(std::shared_ptr<const ServedVersion> version, Clock::time_point now) {
  if (!entries_.empty()) entries_[0].replaced = now;
  std::erase_if(entries_, [&](const Entry& entry) {
    return entry.version->manifest.version() == version->manifest.version();
  });
  entries_.insert(entries_.begin(), {std::move(version)});
}

bool VersionHistory::forget_expired(const Retention& retention, Clock::time_point now) {
  const size_t before = entries_.size();
  std::multimap<Clock::time_point, const ServedVersion*, std::greater<>> by_use;
  std::set<const ServedVersion*> kept;
  for (const auto& [version, replaced] : entries_) {
    if (replaced > now - retention.always) {
      kept.insert(version.get());
    } else if (replaced > now - retention.while_used) {
      const ServedFile& own_base =
          version->base == current().base ? version->top() : *version->base;
      by_use.emplace(std::max(version->top().last_use(), own_base.last_use()), version.get());
    }
  }
  size_t idle = 0;
  for (const auto& [use, version] : by_use) {
    if (use >= now || (use > now - Retention::kIdleTime && ++idle <= Retention::kMostIdle)) {
      kept.insert(version);
    }
  }
  std::erase_if(entries_, [&](const Entry& entry) { return !kept.contains(entry.version.get()); });
  entries_.resize(std::min(entries_.size(), retention.most_versions));
  return entries_.size() < before;
}

const ServedVersion& VersionHistory::version_or_current(const std::string& hash) const {
  for (const Entry& entry : entries_) {
    if (entry.version->manifest.version() == hash) return *entry.version;
  }
  return current();
}

std::vector<std::string> VersionHistory::hashes() const {
  std::vector<std::string> all;
  all.reserve(entries_.size());
  for (const Entry& entry : entries_) all.push_back(entry.version->manifest.version());
  return all;
}

VersionHistory::Found VersionHistory::find(const std::string& hash, bool accepts_replaced) const {
  const ServedFile* last_base = nullptr;
  for (const Entry& entry : entries_) {
    for (const auto& file : {entry.version->delta, entry.version->base}) {
      if (!file || file.get() == last_base) continue;
      if (const ServedDatabase* database = file->find(hash)) return {file, database};
      if (!accepts_replaced) return {};
    }
    last_base = entry.version->base.get();
  }
  return {};
}

std::set<std::shared_ptr<const ServedFile>> VersionHistory::files() const {
  std::set<std::shared_ptr<const ServedFile>> all;
  for (const Entry& entry : entries_) all.insert({entry.version->base, entry.version->delta});
  all.erase(nullptr);
  return all;
}

}  // namespace blindfetch
