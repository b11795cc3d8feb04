#include "schemes/scheme_client.h"

#include "base/error.h"
#include "base/text.h"

namespace blindfetch {

std::unique_ptr<SchemeClient> open_offer(const v1::Manifest& manifest, const v1::Offer& offer) {
  static const std::vector<ClientScheme> kAll{
#define BLINDFETCH_SCHEME(name) name::client_scheme(),
#include "schemes/registry.inc"
#undef BLINDFETCH_SCHEME
  };
  if (const std::string fault = size_fault(manifest); !fault.empty()) {
    fail(ErrorKind::kVerification, "the database's manifest is invalid: ", fault);
  }
  for (const ClientScheme& scheme : kAll) {
    if (scheme.name == offer.scheme() && scheme.revision == offer.revision()) {
      return scheme.make(manifest, offer.parameters());
    }
  }
  fail(ErrorKind::kNotFound, "this client has no scheme ", quote(offer.scheme()), " at revision ",
       offer.revision(), "; upgrade blindfetch");
}

v1::Open open_message(const v1::Database& database, const v1::Offer& offer) {
  v1::Open open;
  open.set_database(database.name());
  open.set_version(database.manifest().version());
  *open.mutable_offer() = offer;
  return open;
}

Traffic get_traffic(const SchemeClient& client, const v1::Open& open, size_t lookups) {
  Traffic total;
  const auto add_streams = [&](uint64_t streams, size_t each) {
    if (streams == 0 || each == 0) return;
    const Traffic one = client.traffic(each);
    total += {streams * (one.up + wire_bytes(open)), streams * one.down};
  };
  add_streams(lookups / client.lookups_per_stream(), client.lookups_per_stream());
  add_streams(1, lookups % client.lookups_per_stream());
  return total;
}

}  // namespace blindfetch
