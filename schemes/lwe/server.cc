// The server half of `lwe`: its stripes, and the messages of a stream.
#include <algorithm>

#include "schemes/lwe/answer.h"
#include "schemes/scheme_server.h"
#include "schemes/striped_reply.h"

namespace blindfetch::lwe {
namespace {

// What every stream of one database shares.
struct Served {
  Params params;
  Batcher& batcher;
  std::vector<size_t> stripe_bytes;
  Bytes mask;
  std::shared_ptr<Lane> lane;
};

class Mask final : public Reply {
 public:
  explicit Mask(const Bytes& mask) : mask_(mask) {}

  uint64_t size() const override { return mask_.size(); }
  Bytes next_part() override { return mask_; }

 private:
  const Bytes& mask_;
};

class Queries final : public Session {
 public:
  explicit Queries(std::shared_ptr<const Served> served) : served_(std::move(served)) {}

  std::unique_ptr<Reply> preamble() override { return std::make_unique<Mask>(served_->mask); }

  size_t largest_message(v1::Kind kind) const override {
    const Params& params = served_->params;
    return kind == v1::KIND_QUERY ? params.queries_per_message() * params.query_bytes() : 0;
  }

  size_t window() const override { return served_->params.window(); }

  std::unique_ptr<Reply> accept(v1::Kind /*kind*/, Bytes&& message) override {
    check_queries(served_->params, message);
    return std::make_unique<StripedReply>(served_->batcher, served_->lane, std::move(message),
                                          served_->params.query_bytes(), served_->stripe_bytes);
  }

 private:
  std::shared_ptr<const Served> served_;
};

class Server final : public SchemeServer {
 public:
  Server(const ServerContext& context, std::string_view parameters) : database_(context.database) {
    const Params params = Params::parse(database_->manifest(), parameters);
    const std::vector<Stripe> stripes = cut_stripes(
        params.columns(), kDegree, context.options.stripe_output_bytes / sizeof(uint32_t),
        context.batcher.devices());
    const auto prepare = [database = database_, params, stripes](const Site& site) {
      return std::make_unique<Answerer>(site, database, params, site.own(stripes));
    };
    auto lane = context.batcher.add(prepare, stripes.size(), context.cache);
    // Every device gives the same mask, so streams keep this one if the work moves.
    Bytes mask;
    for (const Bytes& part : lane->notes) append(mask, part);
    std::vector<size_t> stripe_bytes;
    stripe_bytes.reserve(stripes.size());
    for (const Stripe& stripe : stripes) stripe_bytes.push_back(reply_bytes(stripe.columns));
    served_ =
        std::make_shared<const Served>(Served{params, context.batcher, stripe_bytes, mask, lane});
  }

  std::unique_ptr<Session> open(std::string_view parameters) const override {
    require_on_offer(kName, [&] {
      return Params::parse(database_->manifest(), parameters).seed() == served_->params.seed();
    });
    return std::make_unique<Queries>(served_);
  }

 private:
  std::shared_ptr<const Database> database_;
  std::shared_ptr<const Served> served_;
};

}  // namespace

ServerScheme server_scheme() {
  return {kName, kRevision,
          [](const v1::Manifest& manifest, const SchemeOptions& options) {
            if (options.security > kSecurity) {
              fail(ErrorKind::kInput, "lwe has ", kSecurity, "-bit security only; for --security ",
                   options.security, ", choose xpir or seal");
            }
            return Params::choose(manifest, options.goal.get()).serialize();
          },
          [](const ServerContext& context,
             std::string_view parameters) -> std::unique_ptr<SchemeServer> {
            return std::make_unique<Server>(context, parameters);
          }};
}

}  // namespace blindfetch::lwe
