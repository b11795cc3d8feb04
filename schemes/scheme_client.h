// The client half of a scheme: it fetches runs of slots privately, and knows no keys.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/spool.h"
#include "proto/manifest.h"
#include "schemes/channel.h"
#include "schemes/offers.h"

namespace blindfetch {

class SchemeClient {
 public:
  virtual ~SchemeClient() = default;

  // The security level in bits, or nothing where privacy rests on no assumption.
  virtual std::optional<uint32_t> security() const = 0;

  // The most look-ups that one stream should carry.
  virtual size_t lookups_per_stream() const { return 64; }

  // The exact bytes of the frames of a stream with this many look-ups, over all parties.
  virtual Traffic traffic(size_t lookups) const = 0;

  // Runs one stream with each party. A look-up is the manifest's `slots_per_lookup` slots from one
  // of `first_slots`. Appends the whole padded replies to `replies`, and returns where each
  // look-up's slots lie in it, end to end.
  //
  // What is sent, and what is done with each reply, must not depend on `first_slots` or on what the
  // replies hold. The caller checks the slots after the streams have closed.
  virtual std::vector<uint64_t> fetch(std::span<Channel> parties,
                                      std::span<const uint64_t> first_slots,
                                      Spool& replies) const = 0;
};

struct ClientScheme {
  std::string_view name;
  uint32_t revision;
  // Refuses parameters that are weak, or past the client's limits. The manifest's sizes have
  // passed `size_fault`.
  std::unique_ptr<SchemeClient> (*make)(const v1::Manifest& manifest, std::string_view parameters);
};

// Fails where this build does not have the scheme at that revision, or the scheme refuses it.
std::unique_ptr<SchemeClient> open_offer(const v1::Manifest& manifest, const v1::Offer& offer);

// The request that starts a stream.
v1::Open open_message(const v1::Database& database, const v1::Offer& offer);

// The bytes of all the streams that this many look-ups take.
Traffic get_traffic(const SchemeClient& client, const v1::Open& open, size_t lookups);

#define BLINDFETCH_SCHEME(name) \
  namespace name {              \
  ClientScheme client_scheme(); \
  }
#include "schemes/registry.inc"
#undef BLINDFETCH_SCHEME

}  // namespace blindfetch
