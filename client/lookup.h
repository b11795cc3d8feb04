// A private look-up of some keys, from the server's description to checked answers.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "client/connection.h"
#include "schemes/layouts/layout.h"
#include "schemes/planner/goal.h"
#include "schemes/trust.h"

namespace blindfetch {

struct LookupOptions {
  std::string database;  // may be empty where the server has only one
  std::string scheme;    // empty for the best
  uint32_t security = 128;
  std::filesystem::path spool_folder;  // for long replies; empty for the system's

  // With several parties; see Trust and Parties::ask.
  std::optional<size_t> threshold;
  size_t ramp = 1;
  uint64_t least_cover_bytes = kDefaultCoverBytes;
  std::chrono::milliseconds wait = std::chrono::seconds(2);

  std::optional<std::string> partition;  // which the server learns
  Wishes wishes;
  // Called only where there is a choice.
  std::function<Speeds()> speeds = Speeds::reference;

  // May refuse a database before any query is sent. It must not look at the keys themselves.
  std::function<void(const v1::Manifest&)> check_manifest;
  // Keys to ask for ahead of the others, once the database is known. Their number is public.
  std::function<std::vector<std::string>(const v1::Manifest&)> leading_keys;
};

struct LeftOut {
  std::string server;
  std::string reason;
};

struct LookupStats {
  std::string scheme;
  Traffic traffic;
  std::vector<std::string> liars;  // parties whose replies were wrong, or broke the protocol
  std::vector<LeftOut> left_out;   // parties that were not used to the end
};

// An answer's bytes can be read only during the call.
using AnswerSink =
    std::function<void(const v1::Manifest& manifest, const std::string& key, const Answer& answer)>;

// Gives `sink` an answer for each key, in order. The connections have closed before any reply is
// compared or any slot or key is checked, and all are checked before the first answer, so neither a
// failure nor the caller's work can show a server anything.
LookupStats look_up(const Connections& servers, const LookupOptions& options,
                    std::span<const std::string> keys, const AnswerSink& sink);

}  // namespace blindfetch
