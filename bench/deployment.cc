#include "bench/deployment.h"

#include <algorithm>

#include "schemes/api/scheme_client.h"
#include "schemes/multiserver/cip/params.h"

namespace blindfetch::bench {

SchemeOptions party_options(const ServerScheme& scheme, SchemeOptions options, size_t party) {
  if (scheme.numbered_parties) {
    options.party = static_cast<uint32_t>(party + 1);
    options.parties = 2;
  }
  return options;
}

Deployment::Deployment(Batcher& batcher, const std::string& scheme, const SchemeOptions& options)
    : scheme_(named_schemes({scheme}, options)[0]), options_(options) {
  while (registries_.size() < (scheme_.numbered_parties ? parties() : 1))
    registries_.emplace_back(batcher);
}

void Deployment::publish(const std::shared_ptr<const Database>& database) {
  for (size_t party = 0; party < registries_.size(); ++party) {
    registries_[party].publish("bench", database,
                               {{scheme_}, party_options(scheme_, options_, party)});
  }
}

void Deployment::wait_for_pools() const {
  for (const DatabaseRegistry& registry : registries_) {
    while (std::ranges::any_of(registry.pools(), &PoolStatus::refilling)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }
}

std::optional<double> Deployment::time_refill() const {
  wait_for_pools();
  const DatabaseRegistry& first = registries_[0];
  if (first.pools().empty() || first.pools()[0].batch == 0) return std::nullopt;
  const v1::Database database = first.describe().databases(0);
  Bytes one;
  append_le(one, uint32_t{1});
  v1::Frame request = FrameSlice(cip::kSeeds, 0, one.size()).frame;
  request.set_data(std::string(text_of(one)));
  const PoolStatus before = first.pools()[0];
  if (before.ready <= before.batch / 2)
    fail(ErrorKind::kUnavailable, "the pool could not be filled");
  for (size_t ready = before.ready; ready > before.batch / 2; --ready) {
    first.open(open_message(database, database.offers(0)))->receive(request);
  }
  wait_for_pools();
  return first.pools()[0].last_refill_seconds / static_cast<double>(before.batch);
}

}  // namespace blindfetch::bench
