// The client half of `hybrid`. Every party is asked for the same place in its share, so what the
// inner scheme decrypts from each is again a share, and the outer scheme combines them.
#include "schemes/multiserver/cip/client.h"

#include <algorithm>

#include "base/error.h"
#include "schemes/multiserver/goldberg/client.h"
#include "schemes/multiserver/hybrid/params.h"

namespace blindfetch::hybrid {
namespace {

class Nested final : public QueryBatch {
 public:
  // Each party's inner queries are under secrets of their own.
  Nested(std::shared_ptr<const rows::Scheme> outer, const SchemeClient& inner,
         const v1::Manifest& block, rows::Wanted wanted)
      : outer_(std::move(outer)),
        slot_size_(block.slot_size()),
        block_slots_(block.slot_count()),
        queries_(wanted.rows.size()),
        block_starts_(std::move(wanted.row_starts)),
        sharing_(outer_->share(std::move(wanted.rows))) {
    while (inner_.size() < outer_->sizes().parties)
      inner_.push_back(inner.make_batch(wanted.starts));
  }

  void write(size_t party, MessageId id, Bytes& message) override {
    if (id.kind == v1::KIND_SEEDS) {
      sharing_->write_handshake(party, message);
    } else if (id == kBlocks) {
      append(message, sharing_->of_party(party, 0, queries_));
    } else {
      inner_[party]->write(0, id, message);
    }
  }

  void read(size_t party, MessageId id, ByteView part, ByteStore& replies) override {
    if (id.kind == v1::KIND_SEEDS) {
      sharing_->read_handshake(party, part);
    } else {
      inner_[party]->read(0, id, part, replies);
    }
  }

  Decoder decoder() const override {
    std::vector<Decoder> inner;
    inner.reserve(inner_.size());
    for (const auto& one : inner_) inner.push_back(one->decoder());
    return [outer = outer_, inner, starts = block_starts_, slot_size = slot_size_,
            block_slots = block_slots_](std::span<const std::optional<ByteSource>> replies,
                                        ByteStore& scratch) {
      size_t answered = 0;
      while (!replies[answered]) ++answered;
      const uint64_t size = replies[answered].value_or(ByteSource()).size;
      const uint64_t start = scratch.size();
      std::vector<size_t> liars = outer->combine(replies, 1, size, scratch);
      const std::optional<ByteSource> plain = scratch.source().slice(start, size);
      std::vector<SlotRun> runs = inner[answered]({&plain, 1}, scratch).runs;
      for (size_t i = 0; i < runs.size(); ++i) {
        SlotRun& run = runs[i];
        // What lies past the block's end is padding, and not the slots that follow it.
        run.bytes =
            run.bytes.slice(0, std::min(run.bytes.size, (block_slots - run.first) * slot_size));
        run.first += starts[i];
      }
      return Decoded{std::move(runs), std::move(liars)};
    };
  }

 private:
  std::shared_ptr<const rows::Scheme> outer_;
  uint64_t slot_size_;
  uint64_t block_slots_;
  size_t queries_;
  Secret<uint64_t> block_starts_;
  std::unique_ptr<rows::Sharing> sharing_;
  std::vector<std::unique_ptr<QueryBatch>> inner_;
};

class Client final : public SchemeClient {
 public:
  Client(const v1::Manifest& manifest, const Params& params, const ThreatModel& threat_model)
      : outer_((params.outer.scheme() == "cip" ? cip::row_scheme : goldberg::row_scheme)(
            manifest, params.outer.parameters(), threat_model)),
        sizes_(outer_->sizes()),
        block_(block_manifest(manifest, params.shape)),
        inner_(open_offer(block_, params.inner)) {}

  std::optional<uint32_t> security() const override {
    return std::min(sizes_.security.value_or(UINT32_MAX), inner_->security().value_or(0));
  }
  size_t parties() const override { return sizes_.parties; }
  size_t needed() const override { return sizes_.needed; }

  size_t lookups_per_stream() const override {
    const size_t queries =
        std::min(sizes_.most_queries, rows::queries_per_message(sizes_.query_bytes));
    return std::max<size_t>(1, queries / sizes_.shape.rows_per_lookup());
  }

  // The outer scheme's queries go ahead of the inner scheme's whole stream, and have no reply.
  Schedule schedule(size_t lookups) const override {
    const size_t queries = lookups * sizes_.shape.rows_per_lookup();
    Schedule all = inner_->schedule(lookups);
    all.handshake = outer_->handshake(queries);
    all.setup.insert(all.setup.begin(), {kBlocks, queries * sizes_.query_bytes});
    return all;
  }

  // A block stays on its server, and is imported for each look-up.
  Estimate estimate(size_t lookups) const override {
    const Estimate outer = outer_->estimate(lookups * sizes_.shape.rows_per_lookup());
    const Estimate inner = inner_->estimate(lookups);
    return {.ask = outer.ask + inner.ask * sizes_.parties,
            .answer = outer.answer + inner.answer + inner.import * lookups,
            .decode = inner.decode * sizes_.parties,
            .bytes_up = outer.bytes_up + (sizes_.parties * inner.bytes_up),
            .bytes_down = sizes_.parties * inner.bytes_down,
            .resident_bytes = outer.resident_bytes,
            .working_bytes = outer.working_bytes + inner.working_bytes};
  }

  std::unique_ptr<QueryBatch> make_batch(std::span<const uint64_t> first_slots) const override {
    return std::make_unique<Nested>(outer_, *inner_, block_,
                                    rows::wanted_rows(sizes_.shape, first_slots));
  }

 private:
  std::shared_ptr<const rows::Scheme> outer_;
  const rows::Sizes& sizes_;
  v1::Manifest block_;
  std::unique_ptr<SchemeClient> inner_;
};

// The servers choose the outer scheme and the block, so neither may lower what the user is
// promised.
std::unique_ptr<SchemeClient> make_client(const v1::Manifest& manifest, std::string_view parameters,
                                          const ThreatModel& threat_model) {
  if (threat_model.ramp > 1)
    fail(ErrorKind::kInput, "hybrid has no --ramp; leave it out, or use goldberg");
  const Params params = Params::parse(manifest, parameters);
  if (manifest.has_delta() && least_cover(manifest, params.shape) < database_bytes(manifest)) {
    refuse_offer(kName, "the delta is not one block");
  }
  if (const uint64_t cover = least_cover(manifest, params.shape);
      cover < std::min(threat_model.least_cover_bytes.value_or(default_cover(manifest)),
                       database_bytes(manifest))) {
    fail(ErrorKind::kNotFound,
         "under the servers' hybrid, parties that collude could narrow a key down to ",
         format_size(cover), "; pass --cover ", cover, " to accept that");
  }
  return std::make_unique<Client>(manifest, params, threat_model);
}

}  // namespace

ClientScheme client_scheme() {
  return {.name = kName,
          .revision = kRevision,
          .make = make_client,
          .assumption = "unless all parties collude, and then within a block if ring LWE is hard",
          .several_parties = true};
}

}  // namespace blindfetch::hybrid
