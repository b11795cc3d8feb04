#include "client/core/version_quorum.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "layouts/layout.h"
#include "proto/canonical.h"

namespace blindfetch {
namespace {

// The largest first. A version is only a claim, so the whole manifests are compared.
std::vector<Parties::Indices> group_by_manifest(const Parties::Indices& parties,
                                                const std::vector<v1::Database>& databases) {
  std::map<std::string, Parties::Indices> by_manifest;
  for (const size_t party : parties) {
    by_manifest[std::string(text_of(canonical_encoding(databases[party].manifest())))].push_back(
        party);
  }
  std::vector<Parties::Indices> groups;
  groups.reserve(by_manifest.size());
  for (auto& [manifest, group] : by_manifest) groups.push_back(std::move(group));
  std::ranges::sort(groups, std::greater(), &Parties::Indices::size);
  return groups;
}

std::string version_of(const v1::Database& database) {
  return short_version(database.manifest().version());
}

}  // namespace

VersionQuorum::VersionQuorum(Parties& parties, Target target, size_t needed, bool needs_numbers)
    : parties_(parties),
      needed_(needed),
      needs_numbers_(needs_numbers && parties.size() > 1),
      target_(std::move(target)) {}

AgreedVersion VersionQuorum::reach() {
  for (int tries_left = 2;; --tries_left) {
    if (std::optional<AgreedVersion> agreed = try_to_reach(tries_left == 0))
      return std::move(*agreed);
  }
}

// Nothing if the parties are evenly split, as they may be for a moment during a replacement.
std::optional<AgreedVersion> VersionQuorum::try_to_reach(bool is_last_try) {
  std::vector<v1::Database> databases(parties_.size());
  std::vector<Bytes> catalogs(parties_.size());
  std::vector<v1::DescribeResponse> servers(parties_.size());
  parties_.readmit_all();
  parties_.ask(
      [&](size_t party) {
        Described described = describe_database(parties_[party], target_);
        if (parties_.size() > 1) {
          open_layout(described.database.manifest())->set_catalog(Bytes(described.catalog));
        }
        databases[party] = std::move(described.database);
        servers[party] = std::move(described.server);
        catalogs[party] = std::move(described.catalog);
      },
      [&](const Parties::Indices& done) {
        return done.size() >= needed_ && group_by_manifest(done, databases)[0].size() >= needed_;
      });
  parties_.require(needed_);

  const std::vector<Parties::Indices> groups = group_by_manifest(parties_.present(), databases);
  const size_t first = groups[0][0];
  if (groups.size() > 1 && groups[1].size() == groups[0].size()) {
    if (!is_last_try) return std::nullopt;
    throw Error(ErrorKind::kUnavailable,
                concat("the parties disagree about the database: ", parties_[first].name(),
                       " has version ", version_of(databases[first]), " and ",
                       parties_[groups[1][0]].name(), " has ", version_of(databases[groups[1][0]]),
                       ", and neither has more behind it; try again once they serve the same one"),
                Remedy::kReconnect);
  }
  for (const Parties::Indices& group : std::span(groups).subspan(1)) {
    for (const size_t party : group) {
      parties_.leave_out(party, {ErrorKind::kUnavailable,
                                 concat("it has another version, ", version_of(databases[party]),
                                        ", where most have ", version_of(databases[first])),
                                 Remedy::kReconnect});
    }
  }
  leave_out_repeats(databases);
  parties_.require(needed_);
  return AgreedVersion{databases[first].manifest(), std::move(catalogs[first]), databases,
                       servers[first]};
}

// One server under two names would be given two shares. A process has one number, so that shows it.
void VersionQuorum::leave_out_repeats(const std::vector<v1::Database>& databases) {
  std::map<uint32_t, size_t> holders;
  for (const size_t party : parties_.present()) {
    const uint32_t number = databases[party].party();
    if (number == 0 && needs_numbers_) {
      parties_.leave_out(party, {ErrorKind::kInput,
                                 "it does not say which party it is, so it may be one of the "
                                 "others; name one server, or start each with --party I/N"});
    } else if (const auto [holder, fresh] = holders.emplace(number, party); number != 0 && !fresh) {
      parties_.leave_out(party, {ErrorKind::kInput,
                                 concat("it is party ", number, ", as ",
                                        parties_[holder->second].name(), " is; name each once")});
    }
  }
}

}  // namespace blindfetch
