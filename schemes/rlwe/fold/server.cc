// The server half of `fold`: its stripes, whose columns are the plaintexts of a row.
#include "schemes/rlwe/eval_keys/server.h"

#include "schemes/rlwe/fold/evaluator.h"

namespace blindfetch::fold {
namespace {

class Server final : public SchemeServer {
 public:
  Server(const ServerContext& context, std::string_view parameters)
      : manifest_(context.database->manifest()), params_(Params::parse(manifest_, parameters)) {
    const size_t each = params_.ciphertext_bytes();
    const std::vector<Stripe> stripes = cut_stripes(
        params_.width(), 1, context.options.stripe_output_bytes / each, context.batcher.devices());
    const auto prepare = [database = context.database, params = params_,
                          stripes](const DeviceContext& device_context) {
      return std::make_unique<Evaluator>(device_context, database, params,
                                         device_context.own(stripes));
    };
    eval_keys::Served served{
        params_.sizes(), context.batcher, {}, context.add(prepare, stripes.size())};
    for (const Stripe& stripe : stripes) served.stripe_bytes.push_back(stripe.columns * each);
    served_ = std::make_shared<const eval_keys::Served>(std::move(served));
  }

  std::unique_ptr<Session> open(std::string_view parameters) const override {
    require_on_offer(
        kName, [&] { return Params::parse(manifest_, parameters).shape() == params_.shape(); });
    return eval_keys::open_session(served_);
  }

 private:
  v1::Manifest manifest_;
  Params params_;
  std::shared_ptr<const eval_keys::Served> served_;
};

}  // namespace

ServerScheme server_scheme() {
  return {.name = kName,
          .revision = kRevision,
          .propose =
              [](const v1::Manifest& manifest, const SchemeOptions& options) {
                return Params::choose(manifest, options).serialize();
              },
          .prepare = [](const ServerContext& context,
                        std::string_view parameters) -> std::unique_ptr<SchemeServer> {
            return std::make_unique<Server>(context, parameters);
          },
          .options =
              [](const SchemeOptions& /*given*/) {
                return OptionList{&kAggregationOption, &kDepthOption};
              }};
}

}  // namespace blindfetch::fold
