// The client half of a scheme. It fetches runs of slots privately, knows no keys, and does no I/O.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/byte_store.h"
#include "crypto/secret_random.h"
#include "proto/manifest.h"
#include "schemes/api/offers.h"
#include "schemes/api/schedule.h"
#include "schemes/api/threat_model.h"
#include "schemes/api/work.h"

namespace blindfetch {

// Consecutive slots that a query gave, not yet checked. Any past the database's last are padding.
struct SlotRun {
  // Returns the manifest's `slots_per_lookup` slots from `slot`, which must lie within the run.
  ByteSource lookup_at(const v1::Manifest& manifest, uint64_t slot) const {
    return bytes.slice((slot - first) * manifest.slot_size(), lookup_bytes(manifest));
  }

  uint64_t first;  // the index of its first slot
  ByteSource bytes;
};

// What the replies to one batch held.
struct Decoded {
  // A run for each look-up, with all the slots that its queries gave, wanted or not. A scheme that
  // downloads everything gives one run for all the look-ups.
  std::vector<SlotRun> runs;
  // The parties whose replies were wrong, and were corrected.
  std::vector<size_t> liars;
};

// Turns what QueryBatch::read kept into slots. `replies` has an item for each party, which is empty
// if that party failed; at least SchemeClient::needed() have a value. The result refers to
// `replies` and `scratch`. Throws kVerification if the replies contradict each other.
using Decoder =
    std::function<Decoded(std::span<const std::optional<ByteSource>> replies, ByteStore& scratch)>;

// Returns the decoder of a scheme of one server whose `read` keeps plain slots, equally many bytes
// for each run. Run i starts at the slot `first_slots[i]`, and has `run_bytes` before any padding.
Decoder plain_runs_decoder(Secret<uint64_t> first_slots, uint64_t run_bytes);

// Some look-ups and their secrets, for one stream with each party. For each party, the calls follow
// the scheme's Schedule. Neither their time nor their failure may depend on which slots are wanted,
// or on what a reply holds.
class QueryBatch {
 public:
  virtual ~QueryBatch() = default;

  // Appends the message `id` for one party to `message`. It must have the schedule's size.
  virtual void write(size_t party, MessageId id, Bytes& message) = 0;

  // Takes the next part of the message `id` from one party, and appends to `replies` whatever the
  // decoder will need of it.
  virtual void read(size_t party, MessageId id, ByteView part, ByteStore& replies) = 0;

  // Returns the decoder, which outlives the batch. It is called only after the connections have
  // closed, so it may compare replies and fail.
  virtual Decoder decoder() const = 0;
};

// One scheme's client for one database and one set of parameters. It holds no secret, so it can
// make any number of batches.
class SchemeClient {
 public:
  static constexpr size_t kUsualLookupsPerStream = 64;

  virtual ~SchemeClient() = default;

  // Returns the security level in bits, or nothing if privacy rests on no hard problem.
  virtual std::optional<uint32_t> security() const = 0;

  // Returns how many parties are asked.
  virtual size_t parties() const { return 1; }

  // Returns the fewest parties whose replies can be decoded.
  virtual size_t needed() const { return parties(); }

  // Returns the most look-ups that one batch should have.
  virtual size_t lookups_per_stream() const { return kUsualLookupsPerStream; }

  // Returns the messages of one party's stream for this many look-ups.
  virtual Schedule schedule(size_t lookups) const = 0;

  // Returns the work that this many look-ups take, for the optimizer.
  virtual Estimate estimate(size_t lookups) const = 0;

  // Draws fresh secrets for some look-ups. Each wants the manifest's `slots_per_lookup` slots from
  // one of `first_slots`. The batch may refer to this client.
  virtual std::unique_ptr<QueryBatch> make_batch(std::span<const uint64_t> first_slots) const = 0;
};

struct ClientScheme {
  std::string_view name;
  uint32_t revision;
  // Refuses parameters that are weak, or past the client's limits. The manifest's sizes have
  // passed `size_fault`.
  std::unique_ptr<SchemeClient> (*make)(const v1::Manifest& manifest, std::string_view parameters,
                                        const ThreatModel& threat_model);
  // Completes "private ...".
  std::string_view assumption;
  bool several_parties = false;
  // As ServerScheme's. Null unless a server can take a client's parameters without preparing.
  std::string (*propose)(const v1::Manifest& manifest, const SchemeOptions& options) = nullptr;
  // A quantum computer could read its recorded queries, so only a user who names it gets it.
  bool must_be_named = false;
};

inline constexpr std::string_view kLattices = "if ring LWE is hard";

// Null where this build does not have it.
const ClientScheme* find_client_scheme(std::string_view name);

// The fewest parties that an offer's scheme works with.
ThreatModel least_threat_model(const v1::Offer& offer);

// Fails where this build does not have the scheme at that revision, where it is not one for that
// many parties, or where the scheme refuses it.
std::unique_ptr<SchemeClient> open_offer(const v1::Manifest& manifest, const v1::Offer& offer,
                                         const ThreatModel& threat_model = {});

// The request that starts a stream.
v1::Open open_message(const v1::Database& database, const v1::Offer& offer);

// The bytes of all the streams that this many look-ups take, over all parties.
Traffic get_traffic(const SchemeClient& client, const v1::Open& open, size_t lookups);

#define BLINDFETCH_SCHEME(name, folder) \
  namespace name {                      \
  ClientScheme client_scheme();         \
  }
#include "schemes/registry.inc"
#undef BLINDFETCH_SCHEME

}  // namespace blindfetch
