// The client half of `lwe`: which rows a look-up needs, and the order of its messages.
#include <algorithm>
#include <deque>

#include "base/error.h"
#include "schemes/api/scheme_client.h"
#include "schemes/lwe/query.h"

namespace blindfetch::lwe {
namespace {

constexpr MessageId kMask{0, v1::KIND_PREAMBLE};

// A query message asks for some consecutive rows of one look-up.
struct Message {
  size_t lookup;
  uint64_t skipped_rows;
  size_t queries;
};

uint64_t messages_per_lookup(const Params& params) {
  return divide_up(params.rows_per_lookup(), params.queries_per_message());
}

Message message_numbered(const Params& params, uint32_t number) {
  const uint64_t skipped = number % messages_per_lookup(params) * params.queries_per_message();
  return {number / messages_per_lookup(params), skipped,
          std::min(params.queries_per_message(), params.rows_per_lookup() - skipped)};
}

class Batch final : public QueryBatch {
 public:
  Batch(const Params& params, uint64_t slot_size, std::span<const uint64_t> first_slots)
      : params_(params), generator_(params) {
    const uint64_t last_start = (params.rows() / params.rows_per_run()) - runs_per_lookup();
    for (const uint64_t slot : first_slots) {
      const uint64_t run = std::min(slot * slot_size / params.run_bytes(), last_start);
      run_slots_.push_back(run * params.run_bytes() / slot_size);
      first_rows_.push_back(run * params.rows_per_run());
    }
  }

  void write(size_t /*party*/, MessageId id, Bytes& message) override {
    const Message rows = message_numbered(params_, id.query);
    for (size_t i = 0; i < rows.queries; ++i) {
      secrets_.push_back(generator_.ask(first_rows_[rows.lookup] + rows.skipped_rows + i, message));
    }
  }

  // A part is the whole mask, or the reply for one row.
  void read(size_t /*party*/, MessageId id, ByteView part, ByteStore& replies) override {
    if (id == kMask) {
      generator_.set_mask(part);
      return;
    }
    // The zeros that pad a run to whole rows lie in the same place in every look-up.
    const uint64_t start = rows_read_++ % params_.rows_per_run() * params_.columns();
    const size_t used = std::min(params_.columns(), params_.run_bytes() - start);
    replies.append(bytes_of(generator_.decode(secrets_.front(), part)).first(used));
    secrets_.pop_front();
  }

  Decoder decoder() const override {
    return plain_runs_decoder(run_slots_, runs_per_lookup() * params_.run_bytes());
  }

 private:
  uint64_t runs_per_lookup() const { return params_.rows_per_lookup() / params_.rows_per_run(); }

  const Params& params_;
  QueryGenerator generator_;
  Secret<uint64_t> first_rows_;      // of each look-up
  Secret<uint64_t> run_slots_;       // the slot at which each of those rows starts
  std::deque<QuerySecret> secrets_;  // of the rows that are unanswered
  uint64_t rows_read_ = 0;
};

class Client final : public SchemeClient {
 public:
  Client(const v1::Manifest& manifest, Params params)
      : params_(std::move(params)), slot_size_(manifest.slot_size()) {
    const uint64_t each = params_.query_bytes() + reply_bytes(params_.columns());
    if (params_.query_bytes() > kMaxMessageBytes ||
        !product_within(each, params_.rows_per_lookup(), kMaxDownloadBytes)) {
      refuse_offer(kName, concat(params_.rows_per_lookup(), " queries of ",
                                 format_size(params_.query_bytes()),
                                 " a look-up is past the client's limits"));
    }
  }

  std::optional<uint32_t> security() const override { return kSecurity; }

  Schedule schedule(size_t lookups) const override {
    const uint64_t mask = mask_bytes(params_.columns());
    const auto query = [this](uint32_t number) {
      const size_t rows = message_numbered(params_, number).queries;
      const uint64_t reply = reply_bytes(params_.columns());
      return Schedule::query_and_reply(number, rows * params_.query_bytes(), rows * reply, reply);
    };
    return {.preamble = Schedule::Received{kMask, mask, mask},
            .queries = static_cast<uint32_t>(lookups * messages_per_lookup(params_)),
            .query = query,
            .window = params_.window()};
  }

  Estimate estimate(size_t lookups) const override { return params_.estimate(lookups); }

  std::unique_ptr<QueryBatch> make_batch(std::span<const uint64_t> first_slots) const override {
    return std::make_unique<Batch>(params_, slot_size_, first_slots);
  }

 private:
  Params params_;
  uint64_t slot_size_;
};

}  // namespace

ClientScheme client_scheme() {
  return {.name = kName,
          .revision = kRevision,
          .make = [](const v1::Manifest& manifest, std::string_view parameters,
                     const ThreatModel& /*threat_model*/) -> std::unique_ptr<SchemeClient> {
            return std::make_unique<Client>(manifest, Params::parse(manifest, parameters));
          },
          .assumption = kLattices};
}

}  // namespace blindfetch::lwe
