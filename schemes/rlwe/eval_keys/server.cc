#include "schemes/rlwe/eval_keys/server.h"

#include "schemes/api/striped_reply.h"

namespace blindfetch::eval_keys {
namespace {

// It is queued when its first part is wanted, since it must wait for its block.
class BlockReply final : public Reply {
 public:
  BlockReply(const Served& served, Blocks& blocks, Request request, SharedBytes keys)
      : served_(served), blocks_(blocks), request_(std::move(request)), keys_(std::move(keys)) {}

  uint64_t size() const override { return served_.sizes.reply; }

  std::optional<SharedBytes> poll_part(const Waker& wake) override {
    if (!reply_) {
      const size_t query_bytes = served_.sizes.query;
      const size_t size = query_bytes + blocks_.block_bytes();
      if (request_.message.size() < size) {
        const SharedBytes query =
            std::exchange(request_.message, served_.batcher.pool().take(size, Secrecy::kSecret));
        std::ranges::copy(query, request_.message.begin());
      }
      if (!blocks_.poll_block(ByteSpan(request_.message).subspan(query_bytes), wake)) {
        return std::nullopt;
      }
      reply_ = std::make_unique<StripedReply>(served_.batcher, served_.prepared, request_, size,
                                              served_.stripe_bytes, keys_);
    }
    return reply_->poll_part(wake);
  }

 private:
  const Served& served_;
  Blocks& blocks_;
  Request request_;
  SharedBytes keys_;
  std::unique_ptr<Reply> reply_;
};

class Queries final : public Session {
 public:
  Queries(std::shared_ptr<const Served> served, Blocks* blocks)
      : served_(std::move(served)), blocks_(blocks) {}

  size_t largest_message(v1::Kind kind) const override {
    if (kind == v1::KIND_KEYS) return served_->sizes.keys;
    return kind == v1::KIND_QUERY ? served_->sizes.query : 0;
  }

  size_t window() const override { return served_->sizes.window(); }

  uint64_t answer_bytes(v1::Kind kind, size_t /*message_bytes*/) const override {
    if (kind != v1::KIND_QUERY) return 0;
    return StripedReply::most_held(1, served_->stripe_bytes) +
           (blocks_ != nullptr ? blocks_->block_bytes() : 0);
  }

  std::unique_ptr<Reply> accept(v1::Kind kind, const Request& request) override {
    if (request.message.size() != largest_message(kind)) {
      fail(ErrorKind::kInput, "malformed query: a message has ", request.message.size(),
           " bytes, not ", largest_message(kind));
    }
    const bool keys_are_next = keys_.empty() && largest_message(v1::KIND_KEYS) > 0;
    if ((kind == v1::KIND_KEYS) != keys_are_next) {
      fail(ErrorKind::kInput, "malformed query: keys come once, before the first query");
    }
    if (keys_are_next) {
      keys_ = request.message;
      return nullptr;
    }
    if (blocks_ != nullptr) return std::make_unique<BlockReply>(*served_, *blocks_, request, keys_);
    return std::make_unique<StripedReply>(served_->batcher, served_->prepared, request,
                                          served_->sizes.query, served_->stripe_bytes, keys_);
  }

 private:
  std::shared_ptr<const Served> served_;
  Blocks* blocks_;
  SharedBytes keys_;
};

}  // namespace

std::unique_ptr<Session> open_session(std::shared_ptr<const Served> served, Blocks* blocks) {
  return std::make_unique<Queries>(std::move(served), blocks);
}

}  // namespace blindfetch::eval_keys
