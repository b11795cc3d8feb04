// The server half of `goldberg`. Every party does the same, and knows nothing of the others.
#include <algorithm>

#include "schemes/api/striped_session.h"
#include "schemes/multiserver/goldberg/evaluator.h"

namespace blindfetch::goldberg {
namespace {

// Narrow enough that a tile of a few hundred rows is small, and wider where there are fewer.
std::vector<Stripe> stripes_of(const Params& params, const ServerContext& context) {
  const size_t devices = context.batcher.devices();
  const uint64_t widest = std::clamp(8 * kMiB / params.rows(), 128 * kKiB, 512 * kKiB) * devices;
  return cut_stripes(params.columns(), params.column_unit(),
                     std::min(widest, context.options.stripe_output_bytes / 2), devices);
}

class Server final : public SchemeServer {
 public:
  Server(const ServerContext& context, std::string_view parameters)
      : database_(context.database), params_(Params::parse(database_->manifest(), parameters)) {
    const Params& params = params_;
    const std::vector<Stripe> stripes = stripes_of(params, context);
    const auto prepare = [database = database_, params,
                          stripes](const DeviceContext& device_context) {
      return std::make_unique<Evaluator>(device_context, database, params,
                                         device_context.own(stripes));
    };
    std::vector<size_t> stripe_bytes;
    stripe_bytes.reserve(stripes.size());
    for (const Stripe& stripe : stripes) stripe_bytes.push_back(params.reply_bytes(stripe.columns));
    const size_t each = params.query_bytes();
    service_ = std::make_shared<const StripedService>(
        StripedService{context.batcher, context.add(prepare, stripes.size()), stripe_bytes, each,
                       rows::queries_per_message(each), rows::window(each),
                       std::bind_front(check_queries, params)});
  }

  std::unique_ptr<Session> open(std::string_view parameters) const override {
    require_on_offer(kName, [&] {
      return Params::parse(database_->manifest(), parameters).serialize() == params_.serialize();
    });
    return open_striped_session(service_);
  }

 private:
  std::shared_ptr<const Database> database_;
  Params params_;
  std::shared_ptr<const StripedService> service_;
};

}  // namespace

ServerScheme server_scheme() {
  return {.name = kName,
          .revision = kRevision,
          .propose =
              [](const v1::Manifest& manifest, const SchemeOptions& options) {
                const Field* field =
                    Field::named(options.name(kFieldOption).value_or(std::string(kFieldNames[0])));
                if (field == nullptr)
                  fail(ErrorKind::kInput, "--field names no field of goldberg's");
                return Params::choose(manifest, *field, options).serialize();
              },
          .prepare = [](const ServerContext& context,
                        std::string_view parameters) -> std::unique_ptr<SchemeServer> {
            return std::make_unique<Server>(context, parameters);
          },
          .several_parties = true,
          .options = [](const SchemeOptions& /*given*/) { return OptionList{&kFieldOption}; }};
}

}  // namespace blindfetch::goldberg
