// The client half of a scheme: it fetches runs of slots privately, and knows no keys.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/spool.h"
#include "crypto/secret_random.h"
#include "proto/manifest.h"
#include "schemes/api/channel.h"
#include "schemes/api/offers.h"
#include "schemes/api/threat_model.h"
#include "schemes/api/work.h"

namespace blindfetch {

// Consecutive slots, not yet checked. Any past the database's last are padding.
struct SlotRun {
  // The manifest's `slots_per_lookup` from this one, which are within the run.
  ByteSource lookup_at(const v1::Manifest& manifest, uint64_t slot) const {
    return bytes.slice((slot - first) * manifest.slot_size(), lookup_bytes(manifest));
  }

  uint64_t first;
  ByteSource bytes;
};

struct Decoded {
  // All the slots that each look-up's queries gave, wanted or not; or one run that holds them all.
  std::vector<SlotRun> runs;
  std::vector<size_t> liars;
};

// Takes what each party's stream kept, or nothing for a party that failed: at least as many as the
// scheme needs. What it gives refers to those and to `scratch`.
using Decoder =
    std::function<Decoded(std::span<const std::optional<ByteSource>> replies, Spool& scratch)>;

// Some look-ups, with the secrets that they take, for one stream with each party.
class QueryBatch {
 public:
  virtual ~QueryBatch() = default;

  // Whether every party must be greeted before any is asked. A greeting starts the party's stream,
  // and depends on the number of look-ups alone.
  virtual bool needs_handshake() const { return false; }
  virtual void handshake(size_t /*party*/, Channel& /*channel*/) {}

  // Runs one party's stream, and appends its whole padded reply to `replies`. Calls for different
  // parties run side by side. What is sent, and what is done with a reply, must not depend on the
  // slots that are wanted or on what the replies hold.
  virtual void ask(size_t party, Channel& channel, Spool& replies) = 0;

  // It outlives the inquiry, and is called only after the connections have closed.
  virtual Decoder decoder() const = 0;
};

class SchemeClient {
 public:
  virtual ~SchemeClient() = default;

  // The security level in bits, or nothing where privacy rests on no assumption.
  virtual std::optional<uint32_t> security() const = 0;

  virtual size_t parties() const { return 1; }
  // The fewest of them whose replies decode.
  virtual size_t needed() const { return parties(); }

  // The most look-ups that one stream should carry.
  virtual size_t lookups_per_stream() const { return 64; }

  // The exact bytes of the frames of one party's stream with this many look-ups.
  virtual Traffic traffic(size_t lookups) const = 0;

  // The work of the same.
  virtual Estimate estimate(size_t lookups) const = 0;

  // A look-up is the manifest's `slots_per_lookup` slots from one of `first_slots`.
  virtual std::unique_ptr<QueryBatch> make_batch(std::span<const uint64_t> first_slots) const = 0;
};

// For a scheme that decrypts one server's replies as they come.
class OneServerClient : public SchemeClient {
 public:
  // Of a SlotRun in the replies.
  struct Place {
    uint64_t first_slot;
    uint64_t offset;
  };

  explicit OneServerClient(uint64_t run_bytes) : run_bytes_(run_bytes) {}

  std::unique_ptr<QueryBatch> make_batch(std::span<const uint64_t> first_slots) const final;

 private:
  class Asking;

  // As QueryBatch::ask. Returns where Decoded's runs lie in `replies`.
  virtual Secret<Place> fetch(Channel& channel, std::span<const uint64_t> first_slots,
                              Spool& replies) const = 0;

  uint64_t run_bytes_;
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
