// The client half of a scheme. It fetches runs of slots privately, knows no keys, and does no I/O.
//
// To a scheme, a database is an array of slots, which are byte strings of one size. Its manifest
// gives their size and number. A look-up wants the manifest's `slots_per_lookup` consecutive slots.
// A party is one of the servers that a look-up asks, counted from 0; most schemes have only one. A
// stream is one Fetch call to one party. An offer is a scheme's name and revision, with the
// serialized parameters under which a server serves a database.
//
// A new scheme implements SchemeClient and QueryBatch, defines `client_scheme()`, and has a line in
// schemes/registry.inc. schemes/trivial is the shortest example, and scheme_server.h is the other
// half.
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

// Calls its argument with each of many slots, as a run of one.
using ScatteredSlots = std::function<void(const std::function<void(const SlotRun&)>& visit)>;

// What the replies to one batch held.
struct Decoded {
  // Returns the index of the run that has a look-up's slots.
  size_t run_of(size_t lookup) const { return runs.size() == 1 ? 0 : lookup; }

  // All the slots that the queries gave, wanted or not. Most schemes give a run for each look-up. A
  // scheme that downloads everything gives one run for all of them.
  std::vector<SlotRun> runs;
  // The parties whose replies were wrong, and were corrected.
  std::vector<size_t> liars;
  // Where the queries gave slots that are scattered, `runs` has only the wanted ones, and this
  // visits them all. It is null otherwise.
  ScatteredSlots scattered;
};

// Turns what QueryBatch::read kept into slots. `replies` has an item for each party, which is empty
// if that party failed; at least SchemeClient::needed() have a value. The result refers to
// `replies` and `scratch`. Throws kVerification if the replies contradict each other.
using Decoder =
    std::function<Decoded(std::span<const std::optional<ByteSource>> replies, ByteStore& scratch)>;

// Returns the decoder of a scheme of one server whose `read` keeps plain slots, equally many bytes
// for each run. Run i starts at the slot `first_slots[i]`, and has `run_bytes` before any padding.
Decoder plain_runs_decoder(Secret<uint64_t> first_slots, uint64_t run_bytes);

// Some look-ups and their secrets, for one stream with each party. ClientStream calls `write` and
// `read` for each party in the order of the scheme's Schedule. Neither the time that they take nor
// their failure may depend on which slots are wanted, or on what a reply holds.
class QueryBatch {
 public:
  virtual ~QueryBatch() = default;

  // Appends the message `id` for one party to `message`. It must have the schedule's size.
  virtual void write(size_t party, MessageId id, Bytes& message) = 0;

  // Takes the next part of the message `id` from one party, and appends to `replies` whatever the
  // decoder will need of it.
  virtual void read(size_t party, MessageId id, ByteView part, ByteStore& replies) = 0;

  // Returns the decoder, which must stay valid after the batch is destroyed. The decoder runs only
  // after the streams have closed, so it may compare replies and fail.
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

  // Returns the most look-ups that one batch should have. More are split over several batches.
  virtual size_t lookups_per_stream() const { return kUsualLookupsPerStream; }

  // Returns the messages of one party's stream for this many look-ups.
  virtual Schedule schedule(size_t lookups) const = 0;

  // Returns the work and traffic of one batch of this many look-ups, for the optimizer.
  virtual Estimate estimate(size_t lookups) const = 0;

  // Draws fresh secrets for some look-ups. Each wants the manifest's `slots_per_lookup` slots from
  // one of `first_slots`. The batch may refer to this client.
  virtual std::unique_ptr<QueryBatch> make_batch(std::span<const uint64_t> first_slots) const = 0;
};

// A scheme's entry in the client's registry. Its folder defines `client_scheme()` to return it.
struct ClientScheme {
  std::string_view name;
  // The version of the scheme's parameters and messages. An offer of any other is not opened,
  // unless it is from `earliest_revision` on.
  uint32_t revision;
  // Returns a client for the parameters of an offer. They come from the server, so it must call
  // `refuse_offer` if they are malformed, weak or past the client's limits. The manifest's sizes
  // have already passed `size_fault`.
  std::unique_ptr<SchemeClient> (*make)(const v1::Manifest& manifest, std::string_view parameters,
                                        const ThreatModel& threat_model);
  // What privacy rests on, as words that the user reads after "private".
  std::string_view assumption;
  // Whether the scheme needs two or more parties. If not, it takes exactly one.
  bool several_parties = false;
  // Chooses parameters as ServerScheme::propose does, for a server that lets clients bring their
  // own. It is null unless a server can answer under new parameters without preparing.
  std::string (*propose)(const v1::Manifest& manifest, const SchemeOptions& options) = nullptr;
  // Whether the scheme is chosen only if the user names it, because a quantum computer could read
  // its recorded queries.
  bool must_be_named = false;
  // The first revision whose offers `make` takes too, because they are a case of this one's.
  uint32_t earliest_revision = revision;
  // Whether it may be asked for the buckets of a batch code. Its privacy and its failure bound must
  // hold over thousands of them.
  bool takes_batches = false;
  // Returns a client that asks each of the `buckets` of a batch code for one slot, where `bucket`
  // describes any one of them. Its batches and schedules are for as many look-ups as buckets. If it
  // is null, each bucket is asked as a database of its own.
  std::unique_ptr<SchemeClient> (*make_for_buckets)(const v1::Manifest& bucket, uint64_t buckets,
                                                    std::string_view parameters) = nullptr;
};

// The ClientScheme::assumption of the lattice schemes.
inline constexpr std::string_view kLattices = "if ring LWE is hard";

// Returns the scheme of this name, or null if this build does not have it.
const ClientScheme* find_client_scheme(std::string_view name);

// Returns the threat model with the fewest parties that the offer's scheme allows: one or two.
ThreatModel least_threat_model(const v1::Offer& offer);

// Returns the scheme that can open an offer. Throws kVerification if the manifest's sizes are
// invalid, kNotFound if this build lacks the scheme at that revision, and kInput if the scheme is
// not for that many parties.
const ClientScheme& scheme_of(const v1::Manifest& manifest, const v1::Offer& offer,
                              const ThreatModel& threat_model);

// Returns a client for a server's offer. Throws what `scheme_of` and ClientScheme::make throw.
std::unique_ptr<SchemeClient> open_offer(const v1::Manifest& manifest, const v1::Offer& offer,
                                         const ThreatModel& threat_model = {});

// Returns the request that starts a stream for this database under this offer.
v1::Open open_message(const v1::Database& database, const v1::Offer& offer);

// Returns the exact bytes of all the streams that this many look-ups take, over all parties. Each
// stream starts with `open`.
Traffic get_traffic(const SchemeClient& client, const v1::Open& open, size_t lookups);

#define BLINDFETCH_SCHEME(name, folder) \
  namespace name {                      \
  ClientScheme client_scheme();         \
  }
#include "schemes/registry.inc"
#undef BLINDFETCH_SCHEME

}  // namespace blindfetch
