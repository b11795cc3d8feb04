// A database's shape and what a look-up takes under each scheme, as the programs print them.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "planner/candidates.h"

namespace blindfetch {

// One scheme's entry in a summary, with the costs of a single look-up.
struct SchemeLine {
  std::string scheme;
  std::optional<Candidate> candidate;
  std::string refusal;  // why there is no candidate
  bool is_offered = true;
  // The costs of one batch, or why the scheme has none for a database with a batch code.
  std::optional<Candidate> batch;
  std::string batch_refusal;
};

// Returns the line for an offer, or for its refusal. A scheme of several servers is costed for
// `parties` of them, or for the fewest that it works with if that is more.
SchemeLine weigh_offer(const v1::Database& database, const v1::Offer& offer, size_t parties);

// What `info`, `inspect` and `plan` print about one database.
struct Summary {
  // Returns a summary with a line for each scheme that the database is offered under.
  static Summary of(const v1::Database& database);

  // Takes the description of a delta over the database, and adds its traffic to every line's.
  void add_delta(const v1::Database& described);

  // These return the summary as a JSON object, and as lines that are safe on a terminal.
  nlohmann::ordered_json json() const;
  std::string text() const;

  v1::Database database;
  std::vector<SchemeLine> lines;
  // If this is set, each line also shows its times, memory and privacy assumption, and the best is
  // marked. That is chosen among the single-server offers, if there are any.
  std::optional<CostModel> cost_model;
  bool link_is_given = true;  // false if the link's rates were measured
  std::string named_scheme;   // as a client's --scheme
  std::optional<v1::Manifest> delta;
  std::optional<v1::SignedHead> head;  // shown, and not checked
};

// Returns words such as: as "airports" until 2027-01-31T09:30:00Z, with the key 0a1b2c3d4e5f.
std::string head_text(const v1::SignedHead& head);

// Returns words such as "3 keys from 2 updates, 1 KiB, over version 0a1b2c3d4e5f".
std::string delta_text(const v1::Manifest& delta);

// Returns `value` as one line of JSON that is safe on a terminal.
std::string json_line(const nlohmann::ordered_json& value);

}  // namespace blindfetch
