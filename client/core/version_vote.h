// Choosing among the versions that some parties have.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace blindfetch {

class VersionVote {
 public:
  // Takes a party's versions, from its newest back. Repeats count once.
  void add(size_t party, const std::vector<std::string>& versions);

  // Returns the newest version that at least `needed` parties have, other than those `passed_over`.
  // Of two versions, the newer is the one that most of the parties that have both list first. So no
  // clock or counter is trusted.
  std::optional<std::string> newest(size_t needed, const std::set<std::string>& passed_over) const;

  // Returns the parties that have a version.
  std::set<size_t> holders(const std::string& version) const;

 private:
  using Places = std::map<size_t, size_t>;  // in each party's list

  static bool is_preferred(const Places& one, const Places& other);

  std::map<std::string, Places> versions_;
};

}  // namespace blindfetch
