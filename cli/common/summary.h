// A database's shape and what a look-up takes under each scheme, as the programs print them.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "planner/candidates.h"

namespace blindfetch {

// One scheme's, for one look-up.
struct Line {
  std::string scheme;
  std::optional<Candidate> candidate;
  std::string refusal;  // why there is none
  bool is_offered = true;
};

// Among `parties`, or the fewest that the scheme works with.
Line weigh_offer(const v1::Database& database, const v1::Offer& offer, size_t parties);

struct Summary {
  // With a line for each offer.
  static Summary of(const v1::Database& database);

  nlohmann::ordered_json json() const;
  std::string text() const;

  v1::Database database;
  std::vector<Line> lines;
  // With it, each line has its times, memory and trust, and the choice is marked: among the offers
  // of one server, where there are any.
  std::optional<CostModel> cost_model;
  bool link_is_given = true;
  std::string named_scheme;  // as a client's --scheme
};

// One line that is safe on a terminal.
std::string json_line(const nlohmann::ordered_json& value);

}  // namespace blindfetch
