#include "planner/batches.h"

#include <algorithm>

#include "schemes/batch/server.h"

namespace blindfetch {
namespace {

// A client may accept any cover, so none is refused here.
ThreatModel usual_threat_model(const v1::Offer& offer, size_t parties) {
  ThreatModel threat_model = least_threat_model(offer);
  if (threat_model.parties > 1) threat_model = ThreatModel::among(std::max<size_t>(2, parties));
  threat_model.least_cover_bytes = 0;
  threat_model.least_security = 0;
  return threat_model;
}

}  // namespace

Candidate weigh_batches(const ServerScheme& scheme, const v1::Database& database,
                        const SchemeOptions& options) try {
  const v1::Manifest& manifest = database.manifest();
  const size_t keys = manifest.batch().keys();
  const v1::Offer offer = batch::batch_offer(scheme, manifest, options);
  const ThreatModel threat_model = usual_threat_model(offer, options.parties);
  Candidate together(database, offer, threat_model, keys, OfferKind::kBatch);
  const Candidate singly(database, scheme.offer(manifest, options), threat_model, keys);
  if (together.traffic.total() >= singly.traffic.total()) {
    fail(ErrorKind::kInput, "a batch would move ", format_size(together.traffic.total()), ", and ",
         keys, " single look-ups move ", format_size(singly.traffic.total()));
  }
  return together;
} catch (const Error& error) {
  fail(ErrorKind::kInput, "no batches under ", scheme.name, ": ", error.what());
}

uint64_t resident_bytes_of(const v1::Database& database, const v1::Offer& offer) {
  const Candidate candidate(database, offer, usual_threat_model(offer, database.parties()), 1);
  return candidate.is_dynamic ? 0 : candidate.estimate.resident_bytes;
}

}  // namespace blindfetch
