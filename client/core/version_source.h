// Where a look-up gets its version: from the client's memory at first, or else from the parties.
#pragma once

#include "client/core/options.h"
#include "client/core/server_memory.h"

namespace blindfetch {

// A version from memory is unconfirmed until a stream that asked for it to be current has been
// answered. No answer may rest on one that is not confirmed.
class VersionSource {
 public:
  // `quorum` and `options` must outlive it.
  VersionSource(VersionQuorum& quorum, Backoff& backoff, const LookupOptions& options);

  // Returns the version once there is one. Throws as the quorum does.
  std::optional<AgreedVersion> advance();

  // Returns what a stream must give as Open's `if_current`, which is empty once there is no doubt.
  const std::string& unconfirmed() const { return unconfirmed_; }
  void confirm() { unconfirmed_.clear(); }

  // Drops the version from memory, so that it is described afresh. Returns whether this look-up's
  // was unconfirmed, and so may be the cause of a failure.
  bool forget();

 private:
  VersionQuorum& quorum_;
  ServerMemory* memory_;
  std::shared_ptr<const AgreedVersion> kept_;  // until it is first asked for
  std::string unconfirmed_;
};

}  // namespace blindfetch
