// The client half of `lwe`: which rows a look-up needs, and the order of its messages.
#include <algorithm>
#include <deque>

#include "base/error.h"
#include "base/progress.h"
#include "schemes/api/scheme_client.h"
#include "schemes/lwe/query.h"

namespace blindfetch::lwe {
namespace {

constexpr MessageId kMask{0, v1::KIND_PREAMBLE};

class Client final : public OneServerClient {
 public:
  Client(const v1::Manifest& manifest, Params params)
      : OneServerClient(params.rows_per_lookup() / params.rows_per_run() * params.run_bytes()),
        params_(std::move(params)),
        slot_size_(manifest.slot_size()) {
    const uint64_t each = params_.query_bytes() + reply_bytes(params_.columns());
    if (params_.query_bytes() > kMaxMessageBytes ||
        !product_within(each, params_.rows_per_lookup(), kMaxDownloadBytes)) {
      refuse_offer(kName, concat(params_.rows_per_lookup(), " queries of ",
                                 format_size(params_.query_bytes()),
                                 " a look-up is past the client's limits"));
    }
  }

  std::optional<uint32_t> security() const override { return kSecurity; }

  Traffic traffic(size_t lookups) const override {
    Traffic total{0, wire_bytes(kMask, mask_bytes(params_.columns()))};
    for (uint32_t number = 0; number < lookups * messages_per_lookup(); ++number) {
      const size_t queries = message(number).queries;
      total += {wire_bytes({number, v1::KIND_QUERY}, queries * params_.query_bytes()),
                wire_bytes({number, v1::KIND_REPLY}, queries * reply_bytes(params_.columns()))};
    }
    return total;
  }

  Estimate estimate(size_t lookups) const override { return params_.estimate(lookups); }

 private:
  Secret<Place> fetch(Channel& channel, std::span<const uint64_t> first_slots,
                      Spool& replies) const override {
    const uint64_t runs_per_lookup = params_.rows_per_lookup() / params_.rows_per_run();
    const uint64_t last_start = (params_.rows() / params_.rows_per_run()) - runs_per_lookup;
    Secret<uint64_t> first_rows;
    Secret<Place> places;
    for (const uint64_t slot : first_slots) {
      const uint64_t run = std::min(slot * slot_size_ / params_.run_bytes(), last_start);
      const uint64_t before = first_rows.size() * runs_per_lookup * params_.run_bytes();
      places.push_back({run * params_.run_bytes() / slot_size_, replies.size() + before});
      first_rows.push_back(run * params_.rows_per_run());
    }
    exchange(channel, first_rows, replies);
    return places;
  }

  // Some consecutive rows of one look-up.
  struct Message {
    size_t lookup;
    uint64_t skipped_rows;
    size_t queries;
  };

  uint64_t messages_per_lookup() const {
    return divide_up(params_.rows_per_lookup(), params_.queries_per_message());
  }

  Message message(uint32_t number) const {
    const uint64_t skipped = number % messages_per_lookup() * params_.queries_per_message();
    return {number / messages_per_lookup(), skipped,
            std::min(params_.queries_per_message(), params_.rows_per_lookup() - skipped)};
  }

  // Keeps a window of messages in flight, so that they share passes without unbounded queues.
  void exchange(Channel& channel, std::span<const uint64_t> first_rows, Spool& replies) const {
    QueryGenerator maker(params_);
    const uint64_t count = first_rows.size() * messages_per_lookup();
    Progress progress("fetching", count);
    std::deque<QuerySecret> secrets;
    Bytes bytes;
    for (uint32_t sent = 0, answered = 0; answered < count; ++answered) {
      for (; sent < count && sent - answered < params_.window(); ++sent) {
        const Message next = message(sent);
        bytes.clear();
        for (size_t i = 0; i < next.queries; ++i) {
          secrets.push_back(maker.ask(first_rows[next.lookup] + next.skipped_rows + i, bytes));
        }
        channel.send({sent, v1::KIND_QUERY}, bytes);
      }
      if (answered == 0) {
        bytes.resize(mask_bytes(params_.columns()));
        channel.receive(kMask, bytes);
        maker.set_mask(bytes);
      }
      const Message oldest = message(answered);
      bytes.resize(reply_bytes(params_.columns()));
      for (size_t i = 0; i < oldest.queries; ++i, secrets.pop_front()) {
        channel.receive({answered, v1::KIND_REPLY}, bytes, i + 1 == oldest.queries);
        // The zeros that pad a run to whole rows lie in the same place in every look-up.
        const uint64_t start =
            (oldest.skipped_rows + i) % params_.rows_per_run() * params_.columns();
        const size_t used = std::min(params_.columns(), params_.run_bytes() - start);
        replies.append(bytes_of(maker.decode(secrets.front(), bytes)).first(used));
      }
      progress.advance(1);
    }
  }

  Params params_;
  uint64_t slot_size_;
};

}  // namespace

ClientScheme client_scheme() {
  return {kName, kRevision,
          [](const v1::Manifest& manifest, std::string_view parameters,
             const ThreatModel& /*threat_model*/) -> std::unique_ptr<SchemeClient> {
            return std::make_unique<Client>(manifest, Params::parse(manifest, parameters));
          },
          kLattices};
}

}  // namespace blindfetch::lwe
