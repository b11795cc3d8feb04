// A private look-up of some keys, from the server's description to checked answers.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "client/core/backoff.h"
#include "client/core/connection.h"
#include "layouts/layout.h"
#include "schemes/api/cost_model.h"
#include "schemes/api/threat_model.h"

namespace blindfetch {

struct LookupOptions {
  std::string database;  // may be empty where the server has only one
  std::string scheme;    // empty for the best
  uint32_t security = 128;
  std::filesystem::path spool_folder;  // for long replies; empty for the system's

  // With several parties; see ThreatModel and Parties::ask.
  std::optional<size_t> threshold;
  size_t ramp = 1;
  std::optional<uint64_t> least_cover_bytes;
  std::chrono::milliseconds wait = std::chrono::seconds(2);

  bool needs_party_numbers = true;  // only tests and benchmarks have one process be two parties

  std::chrono::milliseconds patience = kDefaultPatience;
  uint64_t most_download_bytes = 2 * kGiB;

  std::optional<std::string> partition;  // which the server learns
  Preferences preferences;
  // Called only where there is a choice.
  std::function<Calibration()> calibration = Calibration::reference;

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
  // Why the last keys have no answer, where the servers failed after some had one.
  std::optional<Error> unfinished;
};

// An answer's bytes can be read only during the call.
using AnswerSink =
    std::function<void(const v1::Manifest& manifest, const std::string& key, const Answer& answer)>;

// Gives `sink` an answer for each key, in order and from one version of the database, unless the
// result says that it is unfinished. The connections have closed before any reply is compared or
// any slot or key is checked, and every slot is checked before the first answer, so neither a
// failure nor the caller's work can show a server anything. Fails with kInput if every key is
// unfit.
LookupStats look_up(const Connections& servers, const LookupOptions& options,
                    std::span<const std::string> keys, const AnswerSink& sink);

}  // namespace blindfetch
