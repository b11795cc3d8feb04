#include "client/core/batch_fetch.h"

namespace blindfetch {

BatchFetch::BatchFetch(Parties& parties, const Plan& plan, const Candidate& way,
                       std::span<const uint64_t> first_slots, std::span<PartyReplies> replies,
                       const std::string& if_current)
    : parties_(parties),
      needed_(way.scheme->needed()),
      lookups_(first_slots.size()),
      replies_(replies),
      calls_(parties.size()),
      starts_(parties.size()) {
  parties.require(needed_);  // or the others would be sent shares that cannot be decoded

  batch_ = way.scheme->make_batch(first_slots);
  const Schedule schedule = way.scheme->schedule(first_slots.size());
  for (const size_t party : parties.present()) {
    ByteStore& store = *replies[party].store;
    starts_[party] = store.size();
    v1::Open open = way.open;
    open.set_database(plan.database_names[party]);
    open.set_if_current(if_current);
    if (!if_current.empty()) open.set_party(plan.party_numbers[party]);
    calls_[party] =
        parties.start<FetchCall>(party, std::move(open), schedule, batch_, party, store);
  }
  if (schedule.handshake) handshakes_.emplace(parties);
}

BatchFetch::~BatchFetch() {
  parties_.cancel_calls();
  for (size_t party = 0; party < calls_.size(); ++party) {
    if (calls_[party]) replies_[party].traffic += calls_[party]->traffic();
  }
}

std::optional<FetchedBatch> BatchFetch::advance() {
  const auto enough = [&](const Parties::Indices& done) { return done.size() >= needed_; };
  if (handshakes_) {
    const auto shake = [&](size_t party) {
      return calls_[party]->is_done() || calls_[party]->is_paused();
    };
    if (!handshakes_->advance(shake, enough)) return std::nullopt;
    handshakes_.reset();
    parties_.require(needed_);
    for (const size_t party : parties_.present()) calls_[party]->resume();
  }
  if (!queries_) queries_.emplace(parties_);
  if (!queries_->advance([&](size_t party) { return calls_[party]->is_done(); }, enough)) {
    return std::nullopt;
  }
  parties_.require(needed_);

  FetchedBatch fetched{lookups_, {}, batch_->decoder()};
  fetched.replies.resize(parties_.size());
  for (const size_t party : parties_.present()) {
    const ByteSource all = replies_[party].store->source();
    fetched.replies[party] = all.slice(starts_[party], all.size - starts_[party]);
  }
  return fetched;
}

}  // namespace blindfetch
