// A private look-up of some keys, from the server's description to checked answers.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "client/connection.h"
#include "schemes/layouts/layout.h"

namespace blindfetch {

struct LookupOptions {
  std::string database;  // may be empty where the server has only one
  std::string scheme;    // empty for the one that moves the fewest bytes
  uint32_t security = 128;
  std::filesystem::path spool_folder;  // for long replies; empty for the system's
  // May refuse a database before any query is sent. It must not look at the keys themselves.
  std::function<void(const v1::Manifest&)> check_manifest;
};

struct LookupStats {
  std::string scheme;
  Traffic traffic;
};

// An answer's bytes can be read only during the call.
using AnswerSink =
    std::function<void(const v1::Manifest& manifest, const std::string& key, const Answer& answer)>;

// Gives `sink` an answer for each key, in order. The connection has closed before any slot or key
// is checked, and all are checked before the first answer, so neither a failure nor the caller's
// work can show the server anything.
LookupStats look_up(Connection& server, const LookupOptions& options,
                    std::span<const std::string> keys, const AnswerSink& sink);

}  // namespace blindfetch
