// The server half of `lwe`: one prepared matrix, and the streams of each revision over it.
#include "schemes/api/striped_session.h"
#include "schemes/lwe/choose.h"
#include "schemes/lwe/evaluator.h"
#include "schemes/lwe/gather.h"

namespace blindfetch::lwe {
namespace {

// The stream of queries whose stripes give windows, among which the first levels have yet to
// choose.
class GatheredSession final : public Session {
 public:
  GatheredSession(std::unique_ptr<Session> stripes, Gatherer gatherer, size_t query_bytes)
      : stripes_(std::move(stripes)), gatherer_(std::move(gatherer)), query_bytes_(query_bytes) {}

  size_t largest_message(v1::Kind kind) const override { return stripes_->largest_message(kind); }
  size_t window() const override { return stripes_->window(); }

  uint64_t answer_bytes(v1::Kind kind, size_t message_bytes) const override {
    return stripes_->answer_bytes(kind, message_bytes) +
           gatherer_.answer_bytes(message_bytes / query_bytes_);
  }

  std::unique_ptr<Reply> accept(v1::Kind kind, const Request& request) override {
    return gatherer_.finish(request, stripes_->accept(kind, request));
  }

 private:
  std::unique_ptr<Session> stripes_;
  Gatherer gatherer_;
  size_t query_bytes_;
};

class Server final : public SchemeServer {
 public:
  Server(const ServerContext& context, std::vector<std::shared_ptr<const Database>> buckets,
         std::string_view parameters)
      : manifest_(buckets[0]->manifest()),
        params_(Params::parse(manifest_, parameters, buckets.size())),
        striping_(params_, context.options.stripe_output_bytes / sizeof(uint32_t),
                  context.batcher.devices()) {
    const auto prepare = [matrix = Matrix{params_, std::move(buckets)},
                          striping = striping_](const DeviceContext& device_context) {
      return std::make_unique<Evaluator>(device_context, matrix, striping);
    };
    const auto prepared = context.add(prepare, striping_.stripes.size());
    if (striping_.gathered_levels > 0) gatherer_.emplace(context.batcher, params_, striping_);
    whole_ = service_for(params_, context.batcher, prepared);
    plain_ = params_.shape() == params_.plain_shape()
                 ? whole_
                 : service_for({manifest_, params_.plain_shape()}, context.batcher, prepared);
  }

  std::unique_ptr<Session> open(std::string_view parameters) const override {
    Shape shape = params_.shape();
    require_on_offer(kName, [&] {
      if (parameters != serialized_) {
        shape = Params::parse(manifest_, parameters, params_.buckets()).shape();
      }
      return shape == params_.shape() || shape == params_.plain_shape();
    });
    if (shape != params_.shape()) return open_striped_session(plain_);
    if (!gatherer_) return open_striped_session(whole_);
    return std::make_unique<GatheredSession>(open_striped_session(whole_), *gatherer_,
                                             params_.query_bytes());
  }

 private:
  // `params` are the matrix's own, or those of its plain shape.
  std::shared_ptr<const StripedService> service_for(
      const Params& params, Batcher& batcher,
      const std::shared_ptr<PreparedDatabase>& prepared) const {
    std::vector<size_t> stripe_bytes;
    Bytes masks;  // every device gives the same, so streams keep these if the work moves
    if (params.shape().levels > 0) {
      stripe_bytes.resize(striping_.stripes.size(),
                          gatherer_ ? gatherer_->window_bytes() : params.reply_bytes());
    } else {
      for (const uint64_t columns : striping_.own_columns(params.columns())) {
        // A rank that faces no clients has none for the stripes of the others.
        const ByteView all = prepared->all_metadata[stripe_bytes.size()];
        append(masks, all.first(std::min(all.size(), mask_bytes(columns))));
        stripe_bytes.push_back(body_bytes(columns));
      }
    }
    return std::make_shared<const StripedService>(StripedService{
        batcher, prepared, stripe_bytes, params.query_bytes(), params.queries_per_message(),
        params.window(), std::bind_front(check_queries, params), SharedBytes(std::move(masks))});
  }

  v1::Manifest manifest_;
  Params params_;
  std::string serialized_ = params_.serialize();  // as nearly every client sends them
  Striping striping_;
  std::optional<Gatherer> gatherer_;
  std::shared_ptr<const StripedService> whole_;
  std::shared_ptr<const StripedService> plain_;
};

void require_level(const SchemeOptions& options) {
  if (options.security <= kSecurity) return;
  fail(ErrorKind::kInput, "lwe has ", kSecurity, "-bit security only; for --security ",
       options.security, ", choose xpir or seal");
}

std::string propose(const v1::Manifest& manifest, const SchemeOptions& options) {
  require_level(options);
  return choose_params(manifest, options).serialize();
}

std::string propose_for_buckets(const v1::Manifest& bucket, uint64_t buckets,
                                const SchemeOptions& options) {
  require_level(options);
  return choose_bucket_params(bucket, buckets, options).serialize();
}

std::unique_ptr<SchemeServer> prepare(const ServerContext& context, std::string_view parameters) {
  return std::make_unique<Server>(context, std::vector{context.database}, parameters);
}

std::unique_ptr<SchemeServer> prepare_for_buckets(const ServerContext& context,
                                                  std::string_view parameters) {
  return std::make_unique<Server>(context, context.database->buckets(), parameters);
}

std::string earlier_parameters(const v1::Manifest& manifest, std::string_view parameters) {
  return Params(manifest, Params::parse(manifest, parameters).plain_shape()).serialize();
}

}  // namespace

ServerScheme server_scheme() {
  return {.name = kName,
          .revision = kRevision,
          .propose = propose,
          .prepare = prepare,
          .earlier_parameters = earlier_parameters,
          .propose_for_buckets = propose_for_buckets,
          .prepare_for_buckets = prepare_for_buckets};
}

}  // namespace blindfetch::lwe
