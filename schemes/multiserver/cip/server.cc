// The server half of `cip`: a stream takes its seeds once, and its queries use them in order.
#include <algorithm>
#include <utility>

#include "schemes/multiserver/cip/params.h"
#include "schemes/multiserver/cip/share_pool.h"

namespace blindfetch::cip {
namespace {

class Queries final : public chunks::PartySession {
 public:
  Queries(std::shared_ptr<const chunks::Party> party, std::shared_ptr<SharePool> pool,
          size_t most_seeds)
      : PartySession(std::move(party)), pool_(std::move(pool)), most_seeds_(most_seeds) {}

  ~Queries() override {
    while (used_ < reservations_.size()) next_share();
  }

  size_t largest_message(v1::Kind kind) const override {
    return kind == v1::KIND_SEEDS ? sizeof(uint32_t) : PartySession::largest_message(kind);
  }

  std::unique_ptr<Reply> accept(v1::Kind kind, const Request& request) override {
    if (kind == v1::KIND_SEEDS) return reserve(request.message);
    std::vector<chunks::PrecomputedShare> shares(count_queries(request.message));
    if (shares.size() > reservations_.size() - used_) {
      fail(ErrorKind::kInput,
           "malformed query: each takes a seed, and this stream has too few left");
    }
    for (chunks::PrecomputedShare& share : shares) share = next_share();
    return party().answer(request, std::move(shares));
  }

 private:
  std::unique_ptr<Reply> reserve(ByteView message) {
    const uint32_t count =
        message.size() == sizeof(uint32_t) ? load_le<uint32_t>(message.data()) : 0;
    if (!reservations_.empty() || count == 0 || count > most_seeds_) {
      fail(ErrorKind::kInput, "malformed query: a stream asks once, for 1 to ", most_seeds_,
           " seeds");
    }
    reservations_ = pool_->reserve(count);
    const auto seeds = std::make_shared<Secret<uint8_t>>();
    for (const SharePool::SeedReservation& reservation : reservations_) {
      seeds->insert(seeds->end(), reservation.seed.begin(), reservation.seed.end());
    }
    return std::make_unique<ReadyReply>(SharedBytes(*seeds, seeds, seeds.get()));
  }

  chunks::PrecomputedShare next_share() { return pool_->claim(std::move(reservations_[used_++])); }

  std::shared_ptr<SharePool> pool_;
  size_t most_seeds_;
  std::vector<SharePool::SeedReservation> reservations_;
  size_t used_ = 0;
};

// Returns how many shares the pool makes at a time: fewer where rows are wide or memory is short.
size_t batch_for(const ServerContext& context, const chunks::Params& params) {
  const uint64_t bytes = std::min(64 * kMiB, context.batcher.memory_budget() / 32);
  if (!context.options.may_precompute) return 0;
  return context.options.number(kPoolOption)
      .value_or(std::min<uint64_t>(1024, bytes / params.columns()));
}

class Server final : public SchemeServer {
 public:
  Server(const ServerContext& context, const chunks::Params& params)
      : party_(std::make_shared<const chunks::Party>(
            context, params, SharePool::most_bytes(params, batch_for(context, params)))),
        pool_(std::make_shared<SharePool>(party_, batch_for(context, params))),
        most_seeds_(context.for_one_query ? 1 : chunks::kMostQueries) {}

  std::unique_ptr<Session> open(std::string_view parameters) const override {
    party_->require_offered(parameters);
    return std::make_unique<Queries>(party_, pool_, most_seeds_);
  }

  std::optional<PoolStatus> pool() const override { return pool_->status(); }

 private:
  std::shared_ptr<const chunks::Party> party_;
  std::shared_ptr<SharePool> pool_;
  size_t most_seeds_;
};

}  // namespace

ServerScheme server_scheme() {
  ServerScheme scheme = chunks::server_scheme_of<kVariant, Server>();
  scheme.options = [](const SchemeOptions& /*given*/) {
    return OptionList{&chunks::kChunksOption, &kPoolOption};
  };
  return scheme;
}

}  // namespace blindfetch::cip
