#include "schemes/api/scheme_client.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace blindfetch {
namespace {

const ClientScheme* find_scheme(const v1::Offer& offer) {
  const ClientScheme* scheme = find_client_scheme(offer.scheme());
  const bool is_known = scheme != nullptr && offer.revision() >= scheme->earliest_revision &&
                        offer.revision() <= scheme->revision;
  return is_known ? scheme : nullptr;
}

}  // namespace

const ClientScheme* find_client_scheme(std::string_view name) {
  static const std::vector<ClientScheme> kAll{
#define BLINDFETCH_SCHEME(name, folder) name::client_scheme(),
#include "schemes/registry.inc"
#undef BLINDFETCH_SCHEME
  };
  const auto found = std::ranges::find(kAll, name, &ClientScheme::name);
  return found == kAll.end() ? nullptr : &*found;
}

Decoder plain_runs_decoder(Secret<uint64_t> first_slots, uint64_t run_bytes) {
  return [first_slots = std::move(first_slots), run_bytes](
             std::span<const std::optional<ByteSource>> replies, ByteStore& /*scratch*/) {
    const ByteSource reply = replies[0].value_or(ByteSource());
    Decoded decoded;
    for (const uint64_t first_slot : first_slots) {
      const uint64_t offset = reply.size / first_slots.size() * decoded.runs.size();
      decoded.runs.push_back({first_slot, reply.slice(offset, run_bytes)});
    }
    return decoded;
  };
}

ThreatModel least_threat_model(const v1::Offer& offer) {
  const ClientScheme* scheme = find_scheme(offer);
  return ThreatModel::among(scheme != nullptr && scheme->several_parties ? 2 : 1);
}

const ClientScheme& scheme_of(const v1::Manifest& manifest, const v1::Offer& offer,
                              const ThreatModel& threat_model) {
  if (const std::string fault = size_fault(manifest); !fault.empty()) {
    fail(ErrorKind::kVerification, "the database's manifest is invalid: ", fault);
  }
  const ClientScheme* scheme = find_scheme(offer);
  if (scheme == nullptr) {
    fail(ErrorKind::kNotFound, "this client has no scheme ", quote(offer.scheme()), " at revision ",
         offer.revision(), "; upgrade blindfetch");
  }
  if (scheme->several_parties && threat_model.parties == 1) {
    fail(ErrorKind::kInput, scheme->name, " needs two or more parties; repeat --server for each");
  }
  if (!scheme->several_parties && threat_model.parties > 1) {
    fail(ErrorKind::kInput, scheme->name,
         " takes one server; name only one, or start each with --party I/N");
  }
  return *scheme;
}

std::unique_ptr<SchemeClient> open_offer(const v1::Manifest& manifest, const v1::Offer& offer,
                                         const ThreatModel& threat_model) {
  return scheme_of(manifest, offer, threat_model).make(manifest, offer.parameters(), threat_model);
}

v1::Open open_message(const v1::Database& database, const v1::Offer& offer) {
  v1::Open open;
  open.set_database(database.name());
  open.set_version(database.manifest().version());
  *open.mutable_offer() = offer;
  open.set_accepts_replaced(true);
  return open;
}

Traffic get_traffic(const SchemeClient& client, const v1::Open& open, size_t lookups) {
  Traffic total;
  const auto add_streams = [&](uint64_t streams, size_t each) {
    if (streams == 0 || each == 0) return;
    const Traffic one = client.schedule(each).traffic();
    streams *= client.parties();
    total += {streams * (one.up + wire_bytes(open)), streams * one.down};
  };
  add_streams(lookups / client.lookups_per_stream(), client.lookups_per_stream());
  add_streams(1, lookups % client.lookups_per_stream());
  return total;
}

}  // namespace blindfetch
