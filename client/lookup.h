// A private look-up of some keys, from the server's description to checked answers.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "client/connection.h"
#include "schemes/layouts/layout.h"

namespace blindfetch {

struct LookupOptions {
  std::string database;  // may be empty where the server has only one
  std::string scheme;    // empty for the one that moves the fewest bytes
};

struct LookupStats {
  std::string scheme;
  Traffic traffic;
};

using AnswerSink =
    std::function<void(const v1::Manifest& manifest, const std::string& key, const Answer& answer)>;

// Gives `sink` an answer for each key, in order. Every stream has closed before any slot or key is
// checked, and all are checked before the first answer, so neither a failure nor the caller's work
// can show the server anything.
LookupStats look_up(Connection& server, const LookupOptions& options,
                    std::span<const std::string> keys, const AnswerSink& sink);

const v1::Database& find_database(const v1::DescribeResponse& description, const std::string& name);

}  // namespace blindfetch
