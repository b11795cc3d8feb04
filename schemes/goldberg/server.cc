// The server half of `goldberg`. Every party does the same, and knows nothing of the others.
#include <algorithm>

#include "schemes/goldberg/answer.h"
#include "schemes/scheme_server.h"
#include "schemes/striped_reply.h"

namespace blindfetch::goldberg {
namespace {

// What every stream of one database shares.
struct Served {
  Params params;
  Batcher& batcher;
  std::vector<size_t> stripe_bytes;
  std::shared_ptr<Lane> lane;
};

class Queries final : public Session {
 public:
  explicit Queries(std::shared_ptr<const Served> served) : served_(std::move(served)) {}

  size_t largest_message(v1::Kind kind) const override {
    const uint64_t each = served_->params.query_bytes();
    return kind == v1::KIND_QUERY ? rows::queries_per_message(each) * each : 0;
  }

  size_t window() const override { return rows::window(served_->params.query_bytes()); }

  std::unique_ptr<Reply> accept(v1::Kind /*kind*/, Bytes&& message) override {
    check_queries(served_->params, message);
    return std::make_unique<StripedReply>(served_->batcher, served_->lane, std::move(message),
                                          served_->params.query_bytes(), served_->stripe_bytes);
  }

 private:
  std::shared_ptr<const Served> served_;
};

// Narrow enough that a tile of a few hundred rows is small, and wider where there are fewer.
std::vector<Stripe> stripes_of(const Params& params, const ServerContext& context) {
  const size_t devices = context.batcher.devices();
  const uint64_t widest = std::clamp(8 * kMiB / params.rows(), 128 * kKiB, 512 * kKiB) * devices;
  return cut_stripes(params.columns(), params.column_unit(),
                     std::min(widest, context.options.stripe_output_bytes / 2), devices);
}

class Server final : public SchemeServer {
 public:
  Server(const ServerContext& context, std::string_view parameters) : database_(context.database) {
    const Params params = Params::parse(database_->manifest(), parameters);
    const std::vector<Stripe> stripes = stripes_of(params, context);
    const auto prepare = [database = database_, params, stripes](const Site& site) {
      return std::make_unique<Answerer>(site, database, params, site.own(stripes));
    };
    std::vector<size_t> stripe_bytes;
    stripe_bytes.reserve(stripes.size());
    for (const Stripe& stripe : stripes) stripe_bytes.push_back(params.reply_bytes(stripe.columns));
    served_ = std::make_shared<const Served>(Served{params, context.batcher, stripe_bytes,
                                                    context.batcher.add(prepare, stripes.size())});
  }

  std::unique_ptr<Session> open(std::string_view parameters) const override {
    require_on_offer(kName, [&] {
      return Params::parse(database_->manifest(), parameters).serialize() ==
             served_->params.serialize();
    });
    return std::make_unique<Queries>(served_);
  }

 private:
  std::shared_ptr<const Database> database_;
  std::shared_ptr<const Served> served_;
};

}  // namespace

ServerScheme server_scheme() {
  return {kName,
          kRevision,
          [](const v1::Manifest& manifest, const SchemeOptions& options) {
            const Field* field = Field::named(options.field.value_or("gf256"));
            if (field == nullptr) fail(ErrorKind::kInput, "--field names no field of goldberg's");
            return Params::choose(manifest, *field, options).serialize();
          },
          [](const ServerContext& context,
             std::string_view parameters) -> std::unique_ptr<SchemeServer> {
            return std::make_unique<Server>(context, parameters);
          },
          0,
          true};
}

}  // namespace blindfetch::goldberg
