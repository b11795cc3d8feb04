// The look-ups of all the keys in one base or delta: their plan, and what has been fetched so far.
#pragma once

#include "client/core/answers.h"
#include "client/core/batch_fetch.h"
#include "client/core/cached_downloads.h"

namespace blindfetch {

// A key stands in `keys` once for each of its look-ups, and they are the same in every call.
class PartLookup {
 public:
  // What the next stream with each party is to carry.
  struct Stream {
    const Candidate& way;
    size_t lookups;
  };

  explicit PartLookup(v1::Manifest manifest) : manifest_(std::move(manifest)) {}

  const v1::Manifest& manifest() const { return manifest_; }
  const Plan& plan() const { return plan_; }
  size_t asked() const { return asked_; }
  bool has_all(size_t keys) const { return plan_.layout && asked_ == keys; }

  // Takes what the parties have agreed on, which must have the same manifest. If it should be read
  // from the cache and is there, that answers all the keys.
  void take_agreement(const AgreedPart& agreed, const Parties& parties,
                      const LookupOptions& options, size_t keys);

  // Takes the plan for the keys that are left. If that is to download it all, the cache may do.
  void take_plan(Plan plan, const LookupOptions& options, size_t keys);

  // Returns the next stream, of at least one look-up. There must be some left.
  Stream next_stream(size_t keys) const;

  // Returns the first slot of each of the next look-ups.
  Secret<uint64_t> locate(std::span<const std::string> keys, size_t count) const;

  // Takes the replies to the next look-ups. Streams grow again once several have gone well.
  void take_batch(FetchedBatch batch);

  // Records that a stream of that many look-ups failed. If it may have been too large, the next is
  // half as long.
  void note_failure(size_t count, bool may_be_too_large);

  // Decodes the replies, adds the parties that lied to `liars`, and keeps a whole download in the
  // cache. The result refers to this and to `scratch`. Throws as a Decoder does.
  FetchedSlots decode(ByteStore& scratch, std::set<size_t>& liars) const;

 private:
  bool take_cached_slots(const LookupOptions& options, size_t keys);

  v1::Manifest manifest_;
  Plan plan_;
  CachedDownloads cached_;
  size_t most_lookups_ = 0;  // in a stream
  size_t successes_ = 0;     // streams in a row
  size_t asked_ = 0;
  std::vector<FetchedBatch> batches_;
  bool is_one_download_ = false;  // whether the only batch is a download of every slot
};

}  // namespace blindfetch
