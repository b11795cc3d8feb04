#include "client/core/version_quorum.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "client/core/cached_downloads.h"
#include "layouts/layout.h"
#include "layouts/registry.h"
#include "proto/canonical.h"

namespace blindfetch {
namespace {

std::string version_of(const v1::Database& database) {
  return short_version(database.manifest().version());
}

}  // namespace

VersionQuorum::VersionQuorum(Parties& parties, Backoff& backoff, Target target, size_t needed,
                             bool needs_numbers)
    : parties_(parties),
      backoff_(backoff),
      needed_(needed),
      needs_numbers_(needs_numbers && parties.size() > 1),
      target_(std::move(target)) {}

std::optional<AgreedVersion> VersionQuorum::advance() {
  while (!backoff_.is_waiting() && advance_round()) {
    try {
      std::optional<AgreedVersion> agreed = decide(even_splits_ == 2);
      even_splits_ = agreed ? 0 : even_splits_ + 1;
      if (agreed) return agreed;
    } catch (const Error& error) {
      even_splits_ = 0;
      if (!backoff_.retry_after(error)) throw;
    }
  }
  return std::nullopt;
}

bool VersionQuorum::advance_round() {
  if (!round_) {
    parties_.readmit_all();
    fetches_.clear();
    while (fetches_.size() < parties_.size())
      fetches_.emplace_back(parties_, fetches_.size(), target_);
    round_.emplace(parties_);
  }
  const auto describe = [&](size_t party) {
    if (!fetches_[party].advance()) return false;
    // A party whose catalog is forged must not be the one whose catalog is used.
    if (parties_.size() > 1) {
      open_layout(database_of(party).manifest())
          ->set_catalog(Bytes(fetches_[party].described.catalog));
    }
    return true;
  };
  const auto enough = [&](const Parties::Indices& done) {
    return done.size() >= needed_ && group_by_manifest(done)[0].size() >= needed_;
  };
  if (!round_->advance(describe, enough)) return false;
  round_.reset();
  return true;
}

// Returns the largest group first. A version is only a claim, so whole manifests are compared.
std::vector<Parties::Indices> VersionQuorum::group_by_manifest(
    const Parties::Indices& parties) const {
  std::map<std::string, Parties::Indices> by_manifest;
  for (const size_t party : parties) {
    by_manifest[std::string(text_of(canonical_encoding(database_of(party).manifest())))].push_back(
        party);
  }
  std::vector<Parties::Indices> groups;
  groups.reserve(by_manifest.size());
  for (auto& [manifest, group] : by_manifest) groups.push_back(std::move(group));
  std::ranges::sort(groups, std::greater(), &Parties::Indices::size);
  return groups;
}

// Nothing if the parties are evenly split, as they may be for a moment during a replacement.
std::optional<AgreedVersion> VersionQuorum::decide(bool is_last_try) {
  parties_.require(needed_);
  const std::vector<Parties::Indices> groups = group_by_manifest(parties_.present());
  const size_t first = groups[0][0];
  if (groups.size() > 1 && groups[1].size() == groups[0].size()) {
    if (!is_last_try) return std::nullopt;
    throw Error(ErrorKind::kUnavailable,
                concat("the parties disagree about the database: ", parties_.name(first),
                       " has version ", version_of(database_of(first)), " and ",
                       parties_.name(groups[1][0]), " has ", version_of(database_of(groups[1][0])),
                       ", and neither has more behind it; try again once they serve the same one"),
                Remedy::kReconnect);
  }
  for (const Parties::Indices& group : std::span(groups).subspan(1)) {
    for (const size_t party : group) {
      parties_.leave_out(party, {ErrorKind::kUnavailable,
                                 concat("it has another version, ", version_of(database_of(party)),
                                        ", where most have ", version_of(database_of(first))),
                                 Remedy::kReconnect});
    }
  }
  leave_out_repeats();
  parties_.require(needed_);
  Described& chosen = fetches_[first].described;
  if (!chosen.is_catalog_cached) {
    CachedDownloads(target_.cache, parties_, chosen.database).keep_catalog(chosen.catalog);
  }
  AgreedVersion agreed{chosen.database.manifest(), std::move(chosen.catalog), {}, chosen.server};
  for (DescriptionFetch& fetch : fetches_)
    agreed.databases.push_back(std::move(fetch.described.database));
  fetches_.clear();
  return agreed;
}

// One server under two names would be given two shares. A process has one number, so that shows it.
void VersionQuorum::leave_out_repeats() {
  std::map<uint32_t, size_t> holders;
  for (const size_t party : parties_.present()) {
    const uint32_t number = database_of(party).party();
    if (number == 0 && needs_numbers_) {
      parties_.leave_out(party, {ErrorKind::kInput,
                                 "it does not say which party it is, so it may be one of the "
                                 "others; name one server, or start each with --party I/N"});
    } else if (const auto [holder, fresh] = holders.emplace(number, party); number != 0 && !fresh) {
      parties_.leave_out(
          party, {ErrorKind::kInput, concat("it is party ", number, ", as ",
                                            parties_.name(holder->second), " is; name each once")});
    }
  }
}

}  // namespace blindfetch
