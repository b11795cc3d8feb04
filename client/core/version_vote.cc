#include "client/core/version_vote.h"

namespace blindfetch {

void VersionVote::add(size_t party, const std::vector<std::string>& versions) {
  for (size_t place = 0; place < versions.size(); ++place) {
    versions_[versions[place]].emplace(party, place);
  }
}

// Where the vote is even, more holders mean more replies to check each other.
bool VersionVote::is_preferred(const Places& one, const Places& other) {
  int lead = 0;
  for (const auto& [party, place] : one) {
    if (const auto its = other.find(party); its != other.end())
      lead += place < its->second ? 1 : -1;
  }
  return lead > 0 || (lead == 0 && one.size() > other.size());
}

std::optional<std::string> VersionVote::newest(size_t needed,
                                               const std::set<std::string>& passed_over) const {
  const std::pair<const std::string, Places>* best = nullptr;
  for (const auto& version : versions_) {
    if (version.second.size() < needed || passed_over.contains(version.first)) continue;
    if (best == nullptr || is_preferred(version.second, best->second)) best = &version;
  }
  return best == nullptr ? std::nullopt : std::optional(best->first);
}

std::set<size_t> VersionVote::holders(const std::string& version) const {
  std::set<size_t> parties;
  if (const auto found = versions_.find(version); found != versions_.end()) {
    for (const auto& [party, place] : found->second) parties.insert(party);
  }
  return parties;
}

}  // namespace blindfetch
