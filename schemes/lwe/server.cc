// The server half of `lwe`: its stripes, and the mask that starts every stream.
#include "schemes/api/striped_session.h"
#include "schemes/lwe/evaluator.h"

namespace blindfetch::lwe {
namespace {

class Server final : public SchemeServer {
 public:
  Server(const ServerContext& context, std::string_view parameters)
      : database_(context.database), params_(Params::parse(database_->manifest(), parameters)) {
    const Params& params = params_;
    const std::vector<Stripe> stripes = cut_stripes(
        params.columns(), kDegree, context.options.stripe_output_bytes / sizeof(uint32_t),
        context.batcher.devices());
    const auto prepare = [database = database_, params,
                          stripes](const DeviceContext& device_context) {
      return std::make_unique<Evaluator>(device_context, database, params,
                                         device_context.own(stripes));
    };
    auto prepared = context.batcher.add(prepare, stripes.size(), context.cache);
    // Every device gives the same mask, so streams keep this one if the work moves.
    Bytes mask;
    for (const Bytes& part : prepared->all_metadata) append(mask, part);
    std::vector<size_t> stripe_bytes;
    stripe_bytes.reserve(stripes.size());
    for (const Stripe& stripe : stripes) stripe_bytes.push_back(reply_bytes(stripe.columns));
    service_ = std::make_shared<const StripedService>(StripedService{
        context.batcher, prepared, stripe_bytes, params.query_bytes(), params.queries_per_message(),
        params.window(), std::bind_front(check_queries, params), SharedBytes(std::move(mask))});
  }

  std::unique_ptr<Session> open(std::string_view parameters) const override {
    require_on_offer(kName, [&] {
      return parameters == serialized_ ||
             Params::parse(database_->manifest(), parameters).seed() == params_.seed();
    });
    return open_striped_session(service_);
  }

 private:
  std::shared_ptr<const Database> database_;
  Params params_;
  std::string serialized_ = params_.serialize();  // as nearly every client sends them
  std::shared_ptr<const StripedService> service_;
};

}  // namespace

ServerScheme server_scheme() {
  return {
      .name = kName,
      .revision = kRevision,
      .propose =
          [](const v1::Manifest& manifest, const SchemeOptions& options) {
            if (options.security > kSecurity) {
              fail(ErrorKind::kInput, "lwe has ", kSecurity, "-bit security only; for --security ",
                   options.security, ", choose xpir or seal");
            }
            return Params::choose(manifest, options.cost_model.get(), options.most_resident_bytes)
                .serialize();
          },
      .prepare = [](const ServerContext& context,
                    std::string_view parameters) -> std::unique_ptr<SchemeServer> {
        return std::make_unique<Server>(context, parameters);
      }};
}

}  // namespace blindfetch::lwe
