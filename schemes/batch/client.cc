#include "schemes/batch/client.h"

#include <algorithm>

#include "base/error.h"
#include "kernels/modular.h"
#include "layouts/batch/code.h"
#include "schemes/batch/separate_buckets.h"

namespace blindfetch::batch {
namespace {

// What a batch asks of each bucket.
struct Assignment {
  Secret<uint64_t> positions;  // one for each bucket
  Secret<Place> places;        // one for each look-up, or none if they could not be matched
};

// A bucket that no look-up needs is asked for a random place. Were that fixed, a server could spoil
// it, and learn from a complaint that the bucket had no key.
Assignment assign(const Code& code, const v1::Manifest& manifest, std::span<const uint64_t> slots) {
  Assignment assignment{Secret<uint64_t>(manifest.batch().buckets())};
  fill_with_secrets(writable_bytes_of(assignment.positions));
  for (uint64_t& position : assignment.positions) {
    position = multiply_high(position, bucket_slots(manifest));
  }
  if (std::optional<std::vector<Place>> places = code.match(slots)) {
    for (const Place& place : *places) assignment.positions[place.bucket] = place.position;
    assignment.places.assign(places->begin(), places->end());
    wipe(places->data(), places->size() * sizeof(Place));
  }
  return assignment;
}

// Visits each slot in a run of each bucket, under that slot's own index.
void visit_slots(const Code& code, const v1::Manifest& manifest, std::span<const SlotRun> buckets,
                 const std::function<void(const SlotRun&)>& visit) {
  constexpr uint64_t kSlotsAtOnce = 4096;
  const uint64_t size = manifest.slot_size();
  for (size_t bucket = 0; bucket < buckets.size(); ++bucket) {
    const SlotRun& run = buckets[bucket];
    const uint64_t count = std::min(run.bytes.size / size, bucket_slots(manifest) - run.first);
    for (uint64_t done = 0; done < count;) {
      for (const std::optional<uint64_t>& slot :
           code.slots_from({bucket, run.first + done}, std::min(kSlotsAtOnce, count - done))) {
        if (slot) visit({*slot, run.bytes.slice(done * size, size)});
        ++done;
      }
    }
  }
}

class CodedBatch final : public QueryBatch {
 public:
  CodedBatch(std::shared_ptr<const Code> code, const v1::Manifest& manifest,
             const SchemeClient& buckets, Assignment assignment)
      : code_(std::move(code)),
        manifest_(manifest),
        places_(std::move(assignment.places)),
        buckets_(buckets.make_batch(assignment.positions)) {}

  void write(size_t party, MessageId id, Bytes& message) override {
    buckets_->write(party, id, message);
  }

  void read(size_t party, MessageId id, ByteView part, ByteStore& replies) override {
    buckets_->read(party, id, part, replies);
  }

  Decoder decoder() const override {
    return [code = code_, manifest = manifest_, places = places_, inner = buckets_->decoder()](
               std::span<const std::optional<ByteSource>> replies, ByteStore& scratch) {
      if (places.empty()) {
        fail(ErrorKind::kVerification,
             "the keys could not be matched to the buckets of the batch code, which is rarer than "
             "once in 2^40; do not retry, since that could show the server which keys they were");
      }
      Decoded buckets = inner(replies, scratch);
      Decoded decoded{.liars = std::move(buckets.liars)};
      for (const Place& place : places) {
        decoded.runs.push_back({code->slot_at(place).value_or(0),
                                buckets.runs[place.bucket].lookup_at(manifest, place.position)});
      }
      decoded.scattered = [code, manifest, runs = std::move(buckets.runs)](const auto& visit) {
        visit_slots(*code, manifest, runs, visit);
      };
      return decoded;
    };
  }

 private:
  std::shared_ptr<const Code> code_;
  const v1::Manifest& manifest_;
  Secret<Place> places_;
  std::unique_ptr<QueryBatch> buckets_;
};

class CodedClient final : public SchemeClient {
 public:
  CodedClient(std::shared_ptr<const Code> code, v1::Manifest manifest,
              std::unique_ptr<SchemeClient> buckets)
      : code_(std::move(code)), manifest_(std::move(manifest)), buckets_(std::move(buckets)) {}

  std::optional<uint32_t> security() const override { return buckets_->security(); }
  size_t parties() const override { return buckets_->parties(); }
  size_t needed() const override { return buckets_->needed(); }
  size_t lookups_per_stream() const override { return manifest_.batch().keys(); }

  Schedule schedule(size_t /*lookups*/) const override {
    return buckets_->schedule(manifest_.batch().buckets());
  }

  Estimate estimate(size_t /*lookups*/) const override {
    return buckets_->estimate(manifest_.batch().buckets());
  }

  std::unique_ptr<QueryBatch> make_batch(std::span<const uint64_t> first_slots) const override {
    return std::make_unique<CodedBatch>(code_, manifest_, *buckets_,
                                        assign(*code_, manifest_, first_slots));
  }

 private:
  std::shared_ptr<const Code> code_;
  v1::Manifest manifest_;
  std::unique_ptr<SchemeClient> buckets_;
};

}  // namespace

std::unique_ptr<SchemeClient> open_batch_offer(const v1::Manifest& manifest, const v1::Offer& offer,
                                               const ThreatModel& threat_model) {
  const ClientScheme& scheme = scheme_of(manifest, offer, threat_model);
  if (!scheme.takes_batches) refuse_offer(scheme.name, "it is not for the buckets of a batch code");
  auto code = std::make_shared<const Code>(manifest);
  const v1::Manifest bucket = bucket_manifest(manifest);
  const uint64_t count = manifest.batch().buckets();
  return std::make_unique<CodedClient>(
      std::move(code), manifest,
      scheme.make_for_buckets != nullptr
          ? scheme.make_for_buckets(bucket, count, offer.parameters())
          : ask_separately(scheme.name, scheme.make(bucket, offer.parameters(), threat_model),
                           count));
}

}  // namespace blindfetch::batch
