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

const std::string& version_of(const v1::Database& database) {
  return database.manifest().version();
}

Error other_version(const std::string& own, const std::string& agreed) {
  return {ErrorKind::kUnavailable,
          concat("it has another version, ", short_version(own), ", where most have ",
                 short_version(agreed)),
          Remedy::kReconnect};
}

}  // namespace

VersionQuorum::VersionQuorum(Parties& parties, Backoff& backoff, Target target, QuorumRules rules)
    : parties_(parties),
      backoff_(backoff),
      target_(std::move(target)),
      rules_(std::move(rules)),
      quorum_(std::max(rules_.needed, (parties.size() / 2) + 1)) {}

std::optional<AgreedVersion> VersionQuorum::advance() {
  while (!backoff_.is_waiting() && advance_listing() && advance_describing()) {
    std::optional<AgreedVersion> agreed;
    try {
      agreed = decide();
      if (!agreed) continue;
    } catch (const Error& error) {
      if (!backoff_.retry_after(error)) throw;
    }
    tries_ = 0;
    passed_over_.clear();
    if (agreed) return agreed;
  }
  return std::nullopt;
}

bool VersionQuorum::advance_listing() {
  if (describing_) return true;
  if (!listing_) {
    parties_.readmit_all();
    fetches_.clear();
    while (fetches_.size() < parties_.size())
      fetches_.emplace_back(parties_, fetches_.size(), target_);
    listing_.emplace(parties_);
  }
  const auto enough = [&](const Parties::Indices& done) {
    return vote_of(done).newest(quorum_, passed_over_).has_value();
  };
  if (!listing_->advance([&](size_t party) { return fetches_[party].advance_description(); },
                         enough))
    return false;
  listing_.reset();
  choose_version();
  describing_.emplace(parties_);
  return true;
}

VersionVote VersionQuorum::vote_of(const Parties::Indices& parties) const {
  VersionVote vote;
  for (const size_t party : parties) vote.add(party, fetches_[party].versions());
  return vote;
}

// It takes the median, so that a minority can neither raise nor lower it.
size_t VersionQuorum::needed_by(const Parties::Indices& parties) const {
  if (!rules_.needed_by_schemes) return quorum_;
  std::vector<size_t> needs;
  for (const size_t party : parties) needs.push_back(rules_.needed_by_schemes(database_of(party)));
  std::ranges::sort(needs);
  return std::max(quorum_, needs[needs.size() / 2]);
}

void VersionQuorum::note_faults(const Parties::Indices& members) {
  for (const size_t party : members) {
    if (parties_.fault(party)) failed_.insert(party);
  }
}

// Where no version has enough parties, their descriptions stand, and `decide` says how they differ.
void VersionQuorum::choose_version() {
  chosen_.reset();
  has_left_any_behind_ = false;
  const Parties::Indices present = parties_.present();
  if (group_by_manifest(present).size() < 2) return;
  const size_t needed = needed_by(present);
  Parties::Indices reliable = present;
  std::erase_if(reliable, [&](size_t party) { return failed_.contains(party); });
  std::optional<std::string> version = vote_of(reliable).newest(needed, passed_over_);
  if (!version) version = vote_of(present).newest(needed, passed_over_);
  if (!version) version = vote_of(present).newest(quorum_, passed_over_);
  if (!version) return;
  const std::set<size_t> holders = vote_of(present).holders(*version);
  has_left_any_behind_ = holders.size() < present.size();
  for (const size_t party : present) {
    if (holders.contains(party)) {
      fetches_[party].choose(*version);
    } else {
      parties_.leave_out(party, other_version(fetches_[party].versions()[0], *version));
    }
  }
  chosen_ = std::move(version);
}

bool VersionQuorum::advance_describing() {
  const auto describe = [&](size_t party) {
    if (!fetches_[party].advance()) return false;
    const bool lacks_partition = target_.partition && !database_of(party).has_partition();
    if (parties_.size() == 1 || target_.lists_partitions || lacks_partition) return true;
    // A party whose catalog is forged must not be the one whose catalog is used.
    for (const DescribedPart& part : fetches_[party].described.parts) {
      open_layout(part.database.manifest())->set_catalog(Bytes(part.catalog));
    }
    return true;
  };
  const auto enough = [&](const Parties::Indices& done) {
    return done.size() >= quorum_ && group_by_manifest(done)[0].size() >= quorum_;
  };
  if (!describing_ || !describing_->advance(describe, enough)) return false;
  describing_.reset();
  return true;
}

// Returns the largest group first. A version is only a claim, so whole manifests are compared.
std::vector<Parties::Indices> VersionQuorum::group_by_manifest(
    const Parties::Indices& parties) const {
  std::map<std::array<std::string, 3>, Parties::Indices> by_manifest;
  const auto encode = [](const google::protobuf::Message& message) {
    return std::string(text_of(canonical_encoding(message)));
  };
  for (const size_t party : parties) {
    const v1::Database& database = database_of(party);
    by_manifest[{encode(database.manifest()), encode(database.base().manifest()),
                 encode(database.partitions())}]
        .push_back(party);
  }
  std::vector<Parties::Indices> groups;
  groups.reserve(by_manifest.size());
  for (auto& [manifest, group] : by_manifest) groups.push_back(std::move(group));
  std::ranges::sort(groups, std::greater(), &Parties::Indices::size);
  return groups;
}

// Returns nothing if it is worth asking again at once: the parties may differ for a moment during a
// replacement, and one may have claimed a version that it does not have.
std::optional<AgreedVersion> VersionQuorum::decide() {
  constexpr int kMostTries = 3;
  const std::vector<Parties::Indices> groups = group_by_manifest(parties_.present());
  if (groups.empty() || groups[0].size() < quorum_) {
    if (chosen_) passed_over_.insert(*chosen_);
    if ((chosen_ || groups.size() > 1) && ++tries_ < kMostTries) return std::nullopt;
    parties_.require(rules_.needed);
    parties_.require(quorum_, ", a majority, to trust a version");
    const size_t one = groups[0][0];
    const size_t other = groups[1][0];
    throw Error(
        ErrorKind::kUnavailable,
        concat("the parties disagree about the database: ", parties_.name(one), " has version ",
               short_version(version_of(database_of(one))), " and ", parties_.name(other), " has ",
               short_version(version_of(database_of(other))), ", and no ", quorum_,
               " of them have kept the same one; try again once they do"),
        Remedy::kReconnect);
  }
  const size_t first = groups[0][0];
  for (const Parties::Indices& group : std::span(groups).subspan(1)) {
    for (const size_t party : group) {
      parties_.leave_out(
          party, other_version(version_of(database_of(party)), version_of(database_of(first))));
    }
  }
  leave_out_repeats();
  parties_.require(rules_.needed);
  return take_version(first);
}

AgreedVersion VersionQuorum::take_version(size_t party) {
  Described& chosen = fetches_[party].described;
  AgreedVersion agreed;
  for (DescribedPart& part : chosen.parts) {
    if (!part.is_catalog_cached) {
      CachedDownloads(target_.cache, parties_, part.database).keep_catalog(part.catalog);
    }
    agreed.push_back({part.database.manifest(), std::move(part.catalog),
                      std::vector<v1::Database>(parties_.size()), chosen.server});
  }
  for (const size_t member : parties_.present()) {
    for (size_t i = 0; i < agreed.size(); ++i) {
      agreed[i].databases[member] = std::move(fetches_[member].described.parts.at(i).database);
    }
  }
  fetches_.clear();
  return agreed;
}

// One server under two names would be given two shares. A process has one number, so that shows it.
void VersionQuorum::leave_out_repeats() {
  std::map<uint32_t, size_t> holders;
  for (const size_t party : parties_.present()) {
    const uint32_t number = database_of(party).party();
    if (number == 0 && rules_.needs_numbers && parties_.size() > 1) {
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
