// All that a user can say about a look-up, other than where the servers are.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/byte_store.h"
#include "client/core/download_cache.h"
#include "client/core/publisher.h"
#include "layouts/layout.h"
#include "proto/manifest.h"
#include "schemes/api/cost_model.h"

namespace blindfetch {

class ServerMemory;

// The settings of a look-up. Those of its connections belong to the Driver.
struct LookupOptions {
  std::string database;                  // may be empty where the server has only one
  std::optional<std::string> partition;  // which the server learns
  std::string scheme;                    // empty for the best
  uint32_t security = 128;               // the least that is accepted, in bits

  KeyOptions keys;
  PublisherTrust publisher;

  // These apply with several parties. ThreatModel explains the first three, and Round the wait.
  std::optional<size_t> threshold;
  size_t ramp = 1;
  std::optional<uint64_t> least_cover_bytes;
  std::chrono::milliseconds wait = std::chrono::seconds(2);
  bool needs_party_numbers = true;  // only tests and benchmarks have one process be two parties

  // How long a busy or restarting server is tried again.
  std::chrono::milliseconds patience = std::chrono::seconds(30);
  uint64_t most_download_bytes = 2 * kGiB;

  // What the optimizer is to minimize, and the link's rates if the user knows them.
  Preferences preferences;
  // Returns how fast this machine computes. It is called only where there is a choice of scheme.
  std::function<Calibration()> calibration = Calibration::reference;

  // Makes the stores that hold replies until they are decoded.
  ByteStoreFactory make_store = make_memory_store;
  // Keeps catalogs and whole databases for later look-ups. With none, nothing is kept.
  std::shared_ptr<DownloadCache> cache;
  // Keeps the description for later look-ups. With none, each asks for its own.
  std::shared_ptr<ServerMemory> memory;

  // May refuse a database, by throwing, before any query is sent. It must not look at the keys.
  std::function<void(const v1::Manifest&)> check_manifest;
  // Returns keys to ask for ahead of the others, once the database is known. Their number is
  // public.
  std::function<std::vector<std::string>(const v1::Manifest&)> leading_keys;
};

// Throws kInput, naming the option, if a command would download more than it may.
void require_budget(uint64_t bytes, uint64_t most_bytes);

}  // namespace blindfetch
