#include "schemes/multiserver/chunks/party.h"

#include <algorithm>

#include "schemes/api/striped_reply.h"
#include "schemes/multiserver/chunks/evaluator.h"

namespace blindfetch::chunks {
namespace {

// Returns the keys of the shares that have no sum, end to end.
Bytes keys_of(std::span<const PrecomputedShare> shares) {
  Bytes keys;
  keys.reserve(shares.size() * kKeyBytes);
  for (const PrecomputedShare& share : shares) {
    if (!share.sum.empty()) continue;
    keys.resize(keys.size() + kKeyBytes);
    write_key(share.seed, ByteSpan(keys).last(kKeyBytes));
  }
  return keys;
}

// XORs each answer over the party's own chunk with its share's sum. Both replies come in the same
// stripes.
class CombinedReply final : public Reply {
 public:
  CombinedReply(std::unique_ptr<Reply> own, std::unique_ptr<Reply> others,
                std::vector<PrecomputedShare> shares, std::shared_ptr<Request> held)
      : own_(std::move(own)),
        others_(std::move(others)),
        shares_(std::move(shares)),
        held_(std::move(held)) {}

  uint64_t size() const override { return own_->size(); }

  Bytes next_part() override {
    const uint64_t columns = size() / shares_.size();
    const ByteView sum = shares_[done_ / columns].sum;
    Bytes part = own_->next_part();
    if (sum.empty()) {
      xor_into(part, others_->next_part());
    } else {
      xor_into(part, sum.subspan(done_ % columns, part.size()));
    }
    done_ += part.size();
    return part;
  }

  void cancel() override {
    own_->cancel();
    if (others_) others_->cancel();
  }

 private:
  std::unique_ptr<Reply> own_;
  std::unique_ptr<Reply> others_;  // for the shares that have no sum, if any
  std::vector<PrecomputedShare> shares_;
  std::shared_ptr<Request> held_;  // counts the sums against the queue's limit
  uint64_t done_ = 0;
};

}  // namespace

Party::Party(const ServerContext& context, const Params& params, uint64_t reserved_bytes)
    : params_(params), manifest_(context.database->manifest()), batcher_(context.batcher) {
  const size_t devices = batcher_.devices();
  // Short of a power of two, whose rows would all fall in the same sets of a cache.
  constexpr uint64_t kWidest = 124 * kKiB;
  const std::vector<Stripe> stripes =
      cut_stripes(params.columns(), 64,
                  std::min(kWidest * devices, context.options.stripe_output_bytes / 2), devices);
  stripe_bytes_.reserve(stripes.size());
  for (const Stripe& stripe : stripes) stripe_bytes_.push_back(stripe.columns);
  const auto add_prepared = [&](const ChunkRange& range) {
    return batcher_.add(
        [database = context.database, params, stripes, range](const DeviceContext& device_context) {
          return std::make_unique<Evaluator>(device_context, database, params,
                                             device_context.own(stripes), range);
        },
        stripes.size());
  };
  const uint32_t own = params.variant().is_cut ? context.options.party - 1 : 0;
  ChunkRange others{{}, true, reserved_bytes};
  for (uint32_t i = 1; i < params.held(); ++i) others.chunks.push_back((own + i) % params.chunks());
  if (!others.chunks.empty()) others_ = add_prepared(others);
  own_ = add_prepared({{own}, false});  // last, for the first claim on memory
}

void Party::require_offered(std::string_view parameters) const {
  require_on_offer(params_.variant().name, [&] {
    return Params::parse(params_.variant(), manifest_, parameters).serialize() ==
           params_.serialize();
  });
}

std::unique_ptr<Reply> Party::answer(Bytes selections, std::vector<PrecomputedShare> shares) const {
  auto own = std::make_unique<StripedReply>(batcher_, own_, std::move(selections),
                                            params_.selection_bytes(), stripe_bytes_);
  if (shares.empty()) return own;
  // A slow reader holds no more in sums than it could in answers. The rest are computed again.
  const size_t most_sums = divide_up(2 * kStripeOutputBytes, params_.columns());
  for (size_t i = most_sums; i < shares.size(); ++i) shares[i].sum = Secret<uint8_t>();
  Bytes keys = keys_of(shares);
  auto held =
      batcher_.admit({}, nullptr, (shares.size() - (keys.size() / kKeyBytes)) * params_.columns());
  std::unique_ptr<Reply> others;
  if (!keys.empty()) {
    others = std::make_unique<StripedReply>(batcher_, others_, std::move(keys), kKeyBytes,
                                            stripe_bytes_);
  }
  return std::make_unique<CombinedReply>(std::move(own), std::move(others), std::move(shares),
                                         std::move(held));
}

bool Party::precompute(std::span<PrecomputedShare> shares, const std::stop_token& stop) const {
  const auto request = std::make_shared<Request>();
  request->message = keys_of(shares);
  for (PrecomputedShare& share : shares) share.sum.reserve(params_.columns());
  // A stripe for each device at a time, so that few answers are in hand twice.
  for (size_t first = 0; first < stripe_bytes_.size(); first += batcher_.devices()) {
    std::vector<Query> queries;
    for (size_t stripe = first; stripe < std::min(stripe_bytes_.size(), first + batcher_.devices());
         ++stripe) {
      for (size_t i = 0; i < shares.size(); ++i) {
        queries.push_back(
            {stripe, ByteView(request->message).subspan(i * kKeyBytes, kKeyBytes), request});
      }
    }
    std::vector<Batcher::PendingResponse> responses =
        batcher_.submit(others_, queries, Priority::kIdle);
    for (size_t i = 0; i < responses.size(); ++i) {
      // Under load nothing would even refuse them, so this cannot wait to be woken.
      do {
        if (stop.stop_requested()) return false;
      } while (responses[i].answer.wait_for(std::chrono::milliseconds(20)) !=
               std::future_status::ready);
      Bytes part = responses[i].answer.get();
      Secret<uint8_t>& sum = shares[i % shares.size()].sum;
      sum.insert(sum.end(), part.begin(), part.end());
      wipe(part.data(), part.size());
    }
  }
  return true;
}

size_t PartySession::largest_message(v1::Kind kind) const {
  const uint64_t each = party_->params().query_bytes();
  return kind == v1::KIND_QUERY ? rows::queries_per_message(each) * each : 0;
}

size_t PartySession::count_queries(ByteView message) const {
  const Params& params = party_->params();
  rows::require_whole_queries(params.variant().name, message.size(), params.query_bytes());
  return message.size() / params.query_bytes();
}

}  // namespace blindfetch::chunks
