#include "schemes/hypercube/server.h"

#include "schemes/striped_reply.h"

namespace blindfetch::hypercube {
namespace {

// What every stream of one database shares.
struct Served {
  Params params;
  Batcher& batcher;
  std::vector<size_t> stripe_bytes;
  std::shared_ptr<Batcher::Lane> lane;
};

std::shared_ptr<const Served> serve(const Params& params, SelectorFactory make_selector,
                                    const ServerContext& context) {
  const std::vector<Stripe> stripes =
      cut_stripes(params, context.options.stripe_output_bytes, context.batcher.devices());
  const auto prepare = [=, database = context.database,
                        dynamic = context.options.dynamic](const Site& site) {
    return std::make_unique<Answerer>(site, database, params, site.own(stripes), dynamic,
                                      make_selector);
  };
  auto lane = context.batcher.add(prepare, stripes.size(), context.cache);
  std::vector<size_t> stripe_bytes;
  stripe_bytes.reserve(stripes.size());
  for (const Stripe& stripe : stripes) stripe_bytes.push_back(params.reply_bytes(stripe.columns));
  return std::make_shared<const Served>(Served{params, context.batcher, stripe_bytes, lane});
}

// It is queued when its first part is wanted, since it must wait for its block.
class BlockReply final : public Reply {
 public:
  BlockReply(const Served& served, Blocks& blocks, std::shared_ptr<Request> query)
      : served_(served), blocks_(blocks), query_(std::move(query)) {}

  uint64_t size() const override { return served_.params.reply_bytes(served_.params.width()); }

  Bytes next_part() override {
    if (!reply_) {
      Bytes message = query_->message;
      blocks_.append_next(message);
      const size_t size = message.size();
      const std::scoped_lock lock(mutex_);
      if (query_->cancelled) throw QueryCancelled();
      reply_ = std::make_unique<StripedReply>(served_.batcher, served_.lane, std::move(message),
                                              size, served_.stripe_bytes, query_->keys);
    }
    return reply_->next_part();
  }

  void cancel() override {
    blocks_.cancel();
    const std::scoped_lock lock(mutex_);
    query_->cancelled = true;
    if (reply_) reply_->cancel();
  }

 private:
  const Served& served_;
  Blocks& blocks_;
  std::shared_ptr<Request> query_;
  std::mutex mutex_;
  std::unique_ptr<Reply> reply_;
};

// Any bytes of the right length are a query or a key, and bad ones spoil only their own reply.
class Queries final : public Session {
 public:
  explicit Queries(std::shared_ptr<const Served> served, Blocks* blocks = nullptr)
      : served_(std::move(served)), blocks_(blocks) {}

  size_t largest_message(v1::Kind kind) const override {
    if (kind == v1::KIND_KEYS) return served_->params.packing().key_bytes;
    return kind == v1::KIND_QUERY ? served_->params.query_bytes() : 0;
  }

  size_t window() const override { return served_->params.window(); }

  std::unique_ptr<Reply> accept(v1::Kind kind, Bytes&& message) override {
    if (message.size() != largest_message(kind)) {
      fail(ErrorKind::kInput, "malformed query: a message has ", message.size(), " bytes, not ",
           largest_message(kind));
    }
    const bool keys_are_next = !keys_ && largest_message(v1::KIND_KEYS) > 0;
    if ((kind == v1::KIND_KEYS) != keys_are_next) {
      fail(ErrorKind::kInput, "malformed query: keys come once, before the first query");
    }
    if (keys_are_next) {
      keys_ = std::make_shared<const Bytes>(std::move(message));
      return nullptr;
    }
    if (blocks_ != nullptr) {
      return std::make_unique<BlockReply>(*served_, *blocks_,
                                          served_->batcher.admit(std::move(message), keys_, 0));
    }
    return std::make_unique<StripedReply>(served_->batcher, served_->lane, std::move(message),
                                          served_->params.query_bytes(), served_->stripe_bytes,
                                          keys_);
  }

 private:
  std::shared_ptr<const Served> served_;
  Blocks* blocks_;
  std::shared_ptr<const Bytes> keys_;
};

class Server final : public SchemeServer {
 public:
  Server(const Variant& variant, SelectorFactory make_selector, const ServerContext& context,
         std::string_view parameters)
      : variant_(variant),
        manifest_(context.database->manifest()),
        served_(serve(Params::parse(variant, manifest_, parameters), make_selector, context)) {}

  std::unique_ptr<Session> open(std::string_view parameters) const override {
    require_on_offer(variant_.name, [&] {
      return Params::parse(variant_, manifest_, parameters).shape() == served_->params.shape();
    });
    return std::make_unique<Queries>(served_);
  }

 private:
  const Variant& variant_;
  v1::Manifest manifest_;
  std::shared_ptr<const Served> served_;
};

class ServerOfBlocks final : public BlockServer {
 public:
  explicit ServerOfBlocks(std::shared_ptr<const Served> served) : served_(std::move(served)) {}

  std::unique_ptr<Session> open(Blocks& blocks) const override {
    return std::make_unique<Queries>(served_, &blocks);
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
