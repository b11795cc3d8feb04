// The client half of `lwe`: which rows a look-up needs, and the order of its messages.
#include <algorithm>
#include <deque>

#include "base/error.h"
#include "schemes/api/scheme_client.h"
#include "schemes/lwe/query.h"

namespace blindfetch::lwe {
namespace {

constexpr MessageId kMasks{0, v1::KIND_PREAMBLE};

// Returns how many queries the message with this number holds, if the stream has `queries` in all.
size_t queries_in_message(const Params& params, uint64_t queries, uint32_t number) {
  const uint64_t each = params.queries_per_message();
  return std::min(each, queries - (number * each));
}

class Batch final : public QueryBatch {
 public:
  Batch(const Params& params, uint64_t slot_size, std::span<const uint64_t> first_slots)
      : params_(params), slot_size_(slot_size), generator_(params) {
    const uint64_t last_run = (params.rows() - params.rows_per_lookup()) / params.rows_per_run();
    const Divisor run_bytes = Divisor::of(params.run_bytes());
    for (const uint64_t slot : first_slots) {
      const uint64_t run = std::min(run_bytes.divide(slot * slot_size), last_run);
      const uint64_t run_start = run * params.run_bytes();
      const Levels::Path path = params.levels().path_to(((slot * slot_size) - run_start) / kDegree,
                                                        params.shape().levels);
      paths_.push_back(path.bits);
      starts_.push_back(run_start + (path.first_group * kDegree));
      for (uint64_t i = 0; i < params.rows_per_lookup(); ++i) {
        rows_.push_back((run * params.rows_per_run()) + i);
      }
    }
  }

  void write(size_t /*party*/, MessageId id, Bytes& message) override {
    const uint64_t buckets = params_.buckets();
    const uint64_t first = id.query * params_.queries_per_message();
    const uint64_t end = first + queries_in_message(params_, rows_.size() / buckets, id.query);
    for (uint64_t query = first; query < end; ++query) {
      secrets_.push_back(generator_.ask(std::span(rows_).subspan(query * buckets, buckets),
                                        paths_[query / params_.rows_per_lookup()], message));
    }
  }

  // A part is the whole preamble, or the reply to one query.
  void read(size_t /*party*/, MessageId id, ByteView part, ByteStore& replies) override {
    if (id == kMasks) {
      generator_.set_masks(part);
      return;
    }
    const Secret<uint8_t> bytes = generator_.decode(secrets_.front(), part);
    secrets_.pop_front();
    uint64_t used = params_.buckets() * params_.bucket_columns();
    if (params_.rows_per_lookup() > 1) {
      // The zeros that pad a run to whole rows lie in the same place in every look-up.
      used = params_.run_bytes() - (rows_read_++ % params_.rows_per_run() * params_.columns());
    }
    replies.append(bytes_of(bytes).first(std::min<uint64_t>(used, bytes.size())));
  }

  // A window may start and end within a slot, and such slots are left out.
  Decoder decoder() const override {
    return [starts = starts_, size = slot_size_](std::span<const std::optional<ByteSource>> replies,
                                                 ByteStore& /*scratch*/) {
      const ByteSource all = replies[0].value_or(ByteSource());
      const uint64_t each = all.size / starts.size();
      Decoded decoded;
      for (const uint64_t start : starts) {
        const uint64_t skipped = round_up(start, size) - start;
        decoded.runs.push_back(
            {(start + skipped) / size,
             all.slice((decoded.runs.size() * each) + skipped, (each - skipped) / size * size)});
      }
      return decoded;
    };
  }

 private:
  const Params& params_;
  uint64_t slot_size_;
  QueryGenerator generator_;
  Secret<uint64_t> rows_;            // all that the look-ups ask for, in order
  Secret<uint32_t> paths_;           // of each look-up
  Secret<uint64_t> starts_;          // where in the slots each look-up's reply starts, in bytes
  std::deque<QuerySecret> secrets_;  // of the queries that are unanswered
  uint64_t rows_read_ = 0;
};

class Client final : public SchemeClient {
 public:
  Client(const v1::Manifest& manifest, Params params)
      : params_(std::move(params)), slot_size_(manifest.slot_size()) {
    const uint64_t each = params_.query_bytes() + params_.reply_bytes();
    if (params_.query_bytes() > kMaxMessageBytes ||
        !product_within(each, params_.rows_per_lookup(), kMaxDownloadBytes)) {
      refuse_offer(kName, concat(params_.rows_per_lookup(), " queries of ",
                                 format_size(params_.query_bytes()),
                                 " a look-up is past the client's limits"));
    }
  }

  std::optional<uint32_t> security() const override { return kSecurity; }

  size_t lookups_per_stream() const override {
    return params_.buckets() > 1 ? params_.buckets() : kUsualLookupsPerStream;
  }

  Schedule schedule(size_t lookups) const override {
    const uint64_t queries = params_.queries_for(lookups);
    const auto query = [this, queries](uint32_t number) {
      const size_t count = queries_in_message(params_, queries, number);
      const uint64_t reply = params_.reply_bytes();
      return Schedule::query_and_reply(number, count * params_.query_bytes(), count * reply, reply);
    };
    Schedule all{
        .queries = static_cast<uint32_t>(divide_up(queries, params_.queries_per_message())),
        .query = query,
        .window = params_.window()};
    if (const uint64_t masks = params_.preamble_bytes()) all.preamble = {kMasks, masks, masks};
    return all;
  }

  Estimate estimate(size_t lookups) const override { return params_.estimate(lookups); }

  std::unique_ptr<QueryBatch> make_batch(std::span<const uint64_t> first_slots) const override {
    return std::make_unique<Batch>(params_, slot_size_, first_slots);
  }

 private:
  Params params_;
  uint64_t slot_size_;
};

std::unique_ptr<SchemeClient> make_for_buckets(const v1::Manifest& manifest, uint64_t buckets,
                                               std::string_view parameters) {
  return std::make_unique<Client>(manifest, Params::parse(manifest, parameters, buckets));
}

}  // namespace

ClientScheme client_scheme() {
  return {.name = kName,
          .revision = kRevision,
          .make =
              [](const v1::Manifest& manifest, std::string_view parameters,
                 const ThreatModel& /*threat_model*/) {
                return make_for_buckets(manifest, 1, parameters);
              },
          .assumption = kLattices,
          .earliest_revision = 1,
          .takes_batches = true,
          .make_for_buckets = make_for_buckets};
}

}  // namespace blindfetch::lwe
