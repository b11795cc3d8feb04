#include "schemes/multiserver/chunks/party.h"

#include <algorithm>
#include <numeric>

#include "schemes/api/striped_reply.h"
#include "schemes/multiserver/chunks/evaluator.h"
#include "schemes/multiserver/rows/xor_scan.h"

namespace blindfetch::chunks {
namespace {

// Returns the keys of the shares that have no sum, end to end.
SharedBytes keys_of(std::span<const PrecomputedShare> shares, MessagePool& pool) {
  const SharedBytes keys = pool.take(shares.size() * kKeyBytes, Secrecy::kSecret);
  size_t size = 0;
  for (const PrecomputedShare& share : shares) {
    if (!share.sum.empty()) continue;
    write_key(share.seed, ByteSpan(keys).subspan(size, kKeyBytes));
    size += kKeyBytes;
  }
  return keys.slice(0, size);
}

// XORs each answer over the party's own chunk with its share's sum. Both replies come in the same
// stripes.
class CombinedReply final : public Reply {
 public:
  CombinedReply(std::unique_ptr<Reply> own, std::unique_ptr<Reply> others,
                std::vector<PrecomputedShare> shares)
      : own_(std::move(own)), others_(std::move(others)), shares_(std::move(shares)) {}

  uint64_t size() const override { return own_->size(); }

  std::optional<SharedBytes> poll_part(const Waker& wake) override {
    if (!part_) part_ = own_->poll_part(wake);
    if (!part_) return std::nullopt;
    const uint64_t columns = size() / shares_.size();
    if (const ByteView sum = shares_[done_ / columns].sum; !sum.empty()) {
      xor_into(*part_, sum.subspan(done_ % columns, part_->size()));
    } else if (const std::optional<SharedBytes> computed = others_->poll_part(wake)) {
      xor_into(*part_, *computed);
      wipe(computed->data(), computed->size());
    } else {
      return std::nullopt;
    }
    done_ += part_->size();
    return std::exchange(part_, std::nullopt);
  }

 private:
  std::unique_ptr<Reply> own_;
  std::unique_ptr<Reply> others_;  // for the shares that have no sum, if any
  std::vector<PrecomputedShare> shares_;
  std::optional<SharedBytes> part_;  // of `own_`, while it waits for that of `others_`
  uint64_t done_ = 0;
};

}  // namespace

Party::Party(const ServerContext& context, const Params& params, uint64_t reserved_bytes)
    : params_(params), manifest_(context.database->manifest()), batcher_(context.batcher) {
  const std::vector<Stripe> stripes = rows::xor_stripes(params.columns(), context);
  stripe_bytes_.reserve(stripes.size());
  for (const Stripe& stripe : stripes) stripe_bytes_.push_back(stripe.columns);
  const Params tiled = params.variant().is_cut
                           ? params
                           : params.cut_into(tile_chunks(params.variant(), context.options));
  const auto add_prepared = [&](const ChunkRange& range) {
    return context.add(
        [database = context.database, params = tiled, stripes,
         range](const DeviceContext& device_context) {
          return std::make_unique<Evaluator>(device_context, database, params,
                                             device_context.own(stripes), range);
        },
        stripes.size());
  };
  if (!params.variant().is_cut) {
    ChunkRange all{std::vector<uint32_t>(tiled.chunks()), false};
    std::iota(all.chunks.begin(), all.chunks.end(), 0);
    own_ = add_prepared(all);
    return;
  }
  const uint32_t own = context.options.party - 1;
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

// A query that is cut holds a sum or a second answer too.
uint64_t Party::answer_bytes(size_t queries) const {
  const uint64_t each = StripedReply::most_held(queries, stripe_bytes_);
  return others_ ? each + std::min(queries * params_.columns(), 2 * each) : each;
}

std::unique_ptr<Reply> Party::answer(const Request& selections,
                                     std::vector<PrecomputedShare> shares) const {
  auto own = std::make_unique<StripedReply>(batcher_, own_, selections, params_.selection_bytes(),
                                            stripe_bytes_);
  if (shares.empty()) return own;
  // A slow reader holds no more in sums than it could in answers. The rest are computed again.
  const size_t most_sums = divide_up(2 * kStripeOutputBytes, params_.columns());
  for (size_t i = most_sums; i < shares.size(); ++i) shares[i].sum = Secret<uint8_t>();
  const Request keys{keys_of(shares, batcher_.pool()), selections.flow};
  std::unique_ptr<Reply> others;
  if (!keys.message.empty()) {
    others = std::make_unique<StripedReply>(batcher_, others_, keys, kKeyBytes, stripe_bytes_);
  }
  return std::make_unique<CombinedReply>(std::move(own), std::move(others), std::move(shares));
}

bool Party::precompute(std::span<PrecomputedShare> shares, const std::stop_token& stop) const {
  const SharedBytes keys = keys_of(shares, batcher_.pool());
  for (PrecomputedShare& share : shares) share.sum.reserve(params_.columns());
  // A stripe for each device at a time, so that few answers are in hand twice.
  for (size_t first = 0; first < stripe_bytes_.size(); first += batcher_.devices()) {
    std::vector<Query> queries;
    for (size_t stripe = first; stripe < std::min(stripe_bytes_.size(), first + batcher_.devices());
         ++stripe) {
      for (size_t i = 0; i < shares.size(); ++i) {
        queries.push_back({stripe, keys.slice(i * kKeyBytes, kKeyBytes)});
      }
    }
    const Jobs jobs = batcher_.submit(others_, queries, {}, Priority::kIdle);
    for (size_t i = 0; i < jobs.size(); ++i) {
      const std::optional<SharedBytes> part =
          poll_until([&](const Waker& wake) { return jobs[i]->answer.poll(wake); }, stop);
      if (!part) return false;
      Secret<uint8_t>& sum = shares[i % shares.size()].sum;
      sum.insert(sum.end(), part->begin(), part->end());
      wipe(part->data(), part->size());
    }
  }
  return true;
}

uint64_t PartySession::answer_bytes(v1::Kind kind, size_t message_bytes) const {
  return kind == v1::KIND_QUERY
             ? party_->answer_bytes(message_bytes / party_->params().query_bytes())
             : 0;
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
