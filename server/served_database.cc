#include "server/served_database.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "layouts/registry.h"
#include "planner/batches.h"
#include "schemes/batch/server.h"
#include "server/log.h"

namespace blindfetch {

ServedDatabase::ServedDatabase(const std::string& name, std::shared_ptr<const Database> served,
                               Offering offering)
    : database(std::move(served)), offering(std::move(offering)) {
  const SchemeOptions& options = this->offering.options;
  const v1::Manifest& manifest = database->manifest();
  open_layout(manifest)->set_catalog(database->catalog().all());
  description.set_name(name);
  description.set_party(options.party);
  description.set_parties(options.parties);
  description.set_dynamic(options.dynamic);
  *description.mutable_manifest() = manifest;
  std::vector<v1::Offer> latest;
  for (const ServerScheme& scheme : this->offering.schemes) {
    v1::Offer offer = latest.emplace_back(scheme.offer(manifest, options));
    *description.add_offers() = offer;
    if (scheme.earlier_parameters != nullptr) {
      offer.set_revision(offer.revision() - 1);
      offer.set_parameters(scheme.earlier_parameters(manifest, offer.parameters()));
      *description.add_offers() = offer;
    }
    if (!manifest.has_batch() || !batch::serves_batches(scheme)) continue;
    try {
      const Candidate batches = weigh_batches(scheme, description, options);
      *description.add_batch_offers() = batches.offer;
      batch_bytes += batches.estimate.resident_bytes;
    } catch (const Error& error) {
      log::write(log::Level::kWarning, "no_batches", concat(name, ": ", error.what()),
                 {{"database", name}});
    }
  }
  if (batch_bytes == 0) return;
  required_bytes = batch_bytes;
  for (const v1::Offer& offer : latest) required_bytes += resident_bytes_of(description, offer);
}

void ServedDatabase::require_room(uint64_t budget, uint64_t taken_by_others) const {
  const uint64_t left = budget - std::min(budget, taken_by_others);
  if (required_bytes <= left) return;
  throw OverBudget(concat(
      description.name(), " needs ", format_size(required_bytes), " of memory, of which ",
      format_size(batch_bytes), " is for batches of ", description.manifest().batch().keys(),
      " keys, and the budget ", taken_by_others > 0 ? "that other databases leave " : "", "is ",
      format_size(left), "; raise --memory, or build it with a smaller --batch or none"));
}

void ServedDatabase::prepare(Batcher& batcher, const std::filesystem::path& cache,
                             const ReplacedFlag& is_replaced) {
  const SchemeOptions& options = offering.options;
  // What is prepared last has the first claim on memory, and single look-ups should have it.
  for (const bool for_batches : {true, false}) {
    for (const v1::Offer& offer : for_batches ? description.batch_offers() : description.offers()) {
      std::unique_ptr<SchemeServer>& server =
          (for_batches ? batch_servers : servers)[offer.scheme()];
      if (server) continue;  // it answers the earlier revision too
      batcher.agree(concat(offer.SerializeAsString(), options.party, '/', options.parties));
      const ServerScheme& scheme =
          *std::ranges::find(offering.schemes, offer.scheme(), &ServerScheme::name);
      const ServerContext context{
          database, batcher, options,
          cache.empty() ? ""
                        : concat(cache.string(), '.', scheme.name, for_batches ? "-batch" : ""),
          is_replaced};
      server = for_batches ? batch::prepare_buckets(scheme, context, offer.parameters())
                           : scheme.prepare(context, offer.parameters());
    }
  }
}

std::unique_ptr<Session> ServedDatabase::open(const v1::Open& request) const {
  const v1::Offer& wanted = request.offer();
  for (const v1::Offer& offer :
       request.batch() ? description.batch_offers() : description.offers()) {
    if (offer.scheme() == wanted.scheme() && offer.revision() == wanted.revision()) {
      return (request.batch() ? batch_servers : servers)
          .at(offer.scheme())
          ->open(wanted.parameters());
    }
  }
  fail(ErrorKind::kStale, "the scheme ", quote(wanted.scheme()), " at revision ", wanted.revision(),
       " is not on offer", request.batch() ? " for batches" : "");
}

}  // namespace blindfetch
