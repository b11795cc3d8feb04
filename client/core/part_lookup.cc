#include "client/core/part_lookup.h"

#include <algorithm>

#include "layouts/registry.h"
#include "schemes/trivial/params.h"

namespace blindfetch {

void PartLookup::take_agreement(const AgreedPart& agreed, const Parties& parties,
                                const LookupOptions& options, size_t keys) {
  cached_ = {options.cache.get(), parties, agreed.databases[parties.present()[0]]};
  if (!prefers_cached_slots(manifest_, options, keys) || !take_cached_slots(options, keys)) return;
  std::unique_ptr<Layout> layout = open_layout(manifest_);
  layout->set_catalog(Bytes(agreed.catalog));
  layout->set_key_options(options.keys);
  plan_ = {manifest_, std::move(layout), std::string(trivial::kName)};
}

void PartLookup::take_plan(Plan plan, const LookupOptions& options, size_t keys) {
  plan_ = std::move(plan);
  most_lookups_ = plan_.choice->scheme->lookups_per_stream();
  if (plan_.scheme_name == trivial::kName) take_cached_slots(options, keys);
}

// Returns true if the cache has every slot. They then stand for a batch of all the keys.
bool PartLookup::take_cached_slots(const LookupOptions& options, size_t keys) {
  const std::optional<ByteSource> slots = cached_.find_slots(options.make_store);
  if (!slots) return false;
  batches_ = {{keys, {slots}, plain_runs_decoder({0}, slots->size)}};
  asked_ = keys;
  is_one_download_ = false;
  return true;
}

PartLookup::Stream PartLookup::next_stream(size_t keys) const {
  if (const size_t coded = plan_.choice->batch_size(keys - asked_); coded > 0) {
    return {*plan_.choice->batch, coded};
  }
  return {*plan_.choice, std::min(keys - asked_, most_lookups_)};
}

Secret<uint64_t> PartLookup::locate(std::span<const std::string> keys, size_t count) const {
  Secret<uint64_t> first_slots;
  for (size_t i = asked_; i < asked_ + count; ++i) {
    first_slots.push_back(plan_.layout->locate_part(keys[i], i % lookups_per_key(manifest_)));
  }
  return first_slots;
}

void PartLookup::take_batch(FetchedBatch batch) {
  asked_ += batch.lookups;
  batches_.push_back(std::move(batch));
  // Under any other scheme, a server could make what is decoded depend on a key.
  is_one_download_ = plan_.scheme_name == trivial::kName && batches_.size() == 1;
  if (++successes_ % 8 == 0 && most_lookups_ <= plan_.choice->scheme->lookups_per_stream() / 2) {
    most_lookups_ *= 2;
  }
}

void PartLookup::note_failure(size_t count, bool may_be_too_large) {
  if (may_be_too_large) most_lookups_ = std::clamp<size_t>(count / 2, 1, most_lookups_);
  successes_ = 0;
}

FetchedSlots PartLookup::decode(ByteStore& scratch, std::set<size_t>& liars) const {
  FetchedSlots fetched{manifest_, *plan_.layout};
  for (const FetchedBatch& batch : batches_) {
    Decoded decoded = batch.decoder(batch.replies, scratch);
    liars.insert(decoded.liars.begin(), decoded.liars.end());
    for (size_t i = 0; i < batch.lookups; ++i) {
      fetched.run_of_key.push_back(fetched.runs.size() + decoded.run_of(i));
    }
    std::ranges::move(decoded.runs, std::back_inserter(fetched.runs));
    if (decoded.scattered) fetched.scattered.push_back(std::move(decoded.scattered));
  }
  // This comes before the answers, whose failure could depend on a key.
  if (is_one_download_) cached_.keep_slots(fetched.runs[0].bytes);
  return fetched;
}

}  // namespace blindfetch
