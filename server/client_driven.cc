#include "server/client_driven.h"

#include <algorithm>

#include "base/text.h"
#include "planner/candidates.h"

namespace blindfetch {
namespace {

Estimate checked_estimate(const v1::Database& description, const v1::Offer& offer,
                          const Calibration& calibration) {
  const v1::ClientLimits& limits = description.client_limits();
  if (std::ranges::count(limits.schemes(), offer.scheme()) == 0) {
    fail(ErrorKind::kStale, "this server takes no client's parameters for ", quote(offer.scheme()));
  }
  std::unique_ptr<SchemeClient> scheme;
  try {
    scheme = open_offer(description.manifest(), offer);
  } catch (const Error&) {
    fail(ErrorKind::kInput, "malformed query: these ", offer.scheme(),
         " parameters are weak, or do not fit the database");
  }
  const Estimate estimate = scheme->estimate(1);
  if (scheme->security() < limits.security() ||
      limited({.server = calibration}, limits).score(estimate) == HUGE_VAL) {
    fail(ErrorKind::kStale, "these ", offer.scheme(),
         " parameters are past the server's limits of ", limits.seconds(), " s, ",
         format_size(limits.memory_bytes()), " and ", limits.security(), "-bit security");
  }
  return estimate;
}

}  // namespace

std::unique_ptr<Session> ClientDriven::open(ServerContext context, const v1::Database& description,
                                            const v1::Offer& offer,
                                            const Calibration& calibration) const {
  const uint64_t bytes = checked_estimate(description, offer, calibration).working_bytes;
  const uint64_t before = held_->fetch_add(bytes);
  const Reservation charge([held = held_, bytes] { *held -= bytes; });
  if (before + bytes > description.client_limits().memory_bytes()) throw QueueFull();
  context.options.dynamic = true;
  context.for_one_stream = true;
  std::unique_ptr<Session> session = server_scheme_named(offer.scheme())
                                         .prepare(context, offer.parameters())
                                         ->open(offer.parameters());
  session->hold(charge);
  return session;
}

}  // namespace blindfetch
