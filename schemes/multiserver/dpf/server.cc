#include "schemes/api/striped_session.h"
#include "schemes/multiserver/dpf/evaluator.h"
#include "schemes/multiserver/rows/xor_scan.h"

namespace blindfetch::dpf {
namespace {

class Server final : public SchemeServer {
 public:
  Server(const ServerContext& context, std::string_view parameters)
      : manifest_(context.database->manifest()), params_(Params::parse(manifest_, parameters)) {
    const std::vector<Stripe> stripes = rows::xor_stripes(params_.columns(), context);
    const auto prepare = [database = context.database, params = params_,
                          stripes](const DeviceContext& device_context) {
      return std::make_unique<Evaluator>(device_context, database, params,
                                         device_context.own(stripes));
    };
    std::vector<size_t> stripe_bytes;
    stripe_bytes.reserve(stripes.size());
    for (const Stripe& stripe : stripes) stripe_bytes.push_back(stripe.columns);
    const size_t each = params_.key_bytes();
    // Any bytes of the right length are a key.
    service_ = std::make_shared<const StripedService>(StripedService{
        context.batcher, context.add(prepare, stripes.size()), stripe_bytes, each,
        rows::queries_per_message(each), rows::window(each),
        [each](ByteView message) { rows::require_whole_queries(kName, message.size(), each); }});
  }

  std::unique_ptr<Session> open(std::string_view parameters) const override {
    require_on_offer(kName, [&] {
      return Params::parse(manifest_, parameters).serialize() == params_.serialize();
    });
    return open_striped_session(service_);
  }

 private:
  v1::Manifest manifest_;
  Params params_;
  std::shared_ptr<const StripedService> service_;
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
          .several_parties = true};
}

}  // namespace blindfetch::dpf
