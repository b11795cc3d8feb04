#include "schemes/rlwe/hypercube/server.h"

#include "schemes/rlwe/eval_keys/server.h"

namespace blindfetch::hypercube {
namespace {

using eval_keys::Served;

std::shared_ptr<const Served> serve(const Params& params, SelectorFactory make_selector,
                                    const ServerContext& context) {
  const std::vector<Stripe> stripes =
      cut_stripes(params, context.options.stripe_output_bytes, context.batcher.devices());
  const auto prepare = [=, database = context.database,
                        dynamic = context.options.dynamic](const DeviceContext& device_context) {
    return std::make_unique<Evaluator>(device_context, database, params,
                                       device_context.own(stripes), dynamic, make_selector);
  };
  auto prepared = context.for_one_stream ? context.batcher.add_unprepared(prepare, stripes.size())
                                         : context.add(prepare, stripes.size());
  std::vector<size_t> stripe_bytes;
  stripe_bytes.reserve(stripes.size());
  for (const Stripe& stripe : stripes) stripe_bytes.push_back(params.reply_bytes(stripe.columns));
  return std::make_shared<const Served>(
      Served{params.sizes(), context.batcher, stripe_bytes, prepared});
}

class Server final : public SchemeServer {
 public:
  Server(const Variant& variant, SelectorFactory make_selector, const ServerContext& context,
         std::string_view parameters)
      : variant_(variant),
        manifest_(context.database->manifest()),
        params_(Params::parse(variant, manifest_, parameters)),
        served_(serve(params_, make_selector, context)) {}

  std::unique_ptr<Session> open(std::string_view parameters) const override {
    require_on_offer(variant_.name, [&] {
      return Params::parse(variant_, manifest_, parameters).shape() == params_.shape();
    });
    return eval_keys::open_session(served_);
  }

 private:
  const Variant& variant_;
  v1::Manifest manifest_;
  Params params_;
  std::shared_ptr<const Served> served_;
};

class ServerOfBlocks final : public BlockServer {
 public:
  explicit ServerOfBlocks(std::shared_ptr<const Served> served) : served_(std::move(served)) {}

  std::unique_ptr<Session> open(Blocks& blocks) const override {
    return eval_keys::open_session(served_, &blocks);
  }

 private:
  std::shared_ptr<const Served> served_;
};

}  // namespace

std::unique_ptr<BlockServer> make_block_server(const Params& params, SelectorFactory make_selector,
                                               const ServerContext& context) {
  SchemeOptions options = context.options;
  options.dynamic = true;
  return std::make_unique<ServerOfBlocks>(
      serve(params, make_selector, {nullptr, context.batcher, options}));
}

std::unique_ptr<SchemeServer> make_server(const Variant& variant, SelectorFactory make_selector,
                                          const ServerContext& context,
                                          std::string_view parameters) {
  return std::make_unique<Server>(variant, make_selector, context, parameters);
}

}  // namespace blindfetch::hypercube
