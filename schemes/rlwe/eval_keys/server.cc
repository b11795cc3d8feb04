#include "schemes/rlwe/eval_keys/server.h"

#include "schemes/api/striped_reply.h"

namespace blindfetch::eval_keys {
namespace {

// It is queued when its first part is wanted, since it must wait for its block.
class BlockReply final : public Reply {
 public:
  BlockReply(const Served& served, Blocks& blocks, std::shared_ptr<Request> query)
      : served_(served), blocks_(blocks), query_(std::move(query)) {}

  uint64_t size() const override { return served_.sizes.reply; }

  Bytes next_part() override {
    if (!reply_) {
      Bytes message = query_->message;
      blocks_.append_next(message);
      const size_t size = message.size();
      const std::scoped_lock lock(mutex_);
      if (query_->cancelled) throw QueryCancelled();
      reply_ = std::make_unique<StripedReply>(served_.batcher, served_.prepared, std::move(message),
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

class Queries final : public Session {
 public:
  Queries(std::shared_ptr<const Served> served, Blocks* blocks)
      : served_(std::move(served)), blocks_(blocks) {}

  size_t largest_message(v1::Kind kind) const override {
    if (kind == v1::KIND_KEYS) return served_->sizes.keys;
    return kind == v1::KIND_QUERY ? served_->sizes.query : 0;
  }

  size_t window() const override { return served_->sizes.window(); }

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
    return std::make_unique<StripedReply>(served_->batcher, served_->prepared, std::move(message),
                                          served_->sizes.query, served_->stripe_bytes, keys_);
  }

 private:
  std::shared_ptr<const Served> served_;
  Blocks* blocks_;
  std::shared_ptr<const Bytes> keys_;
};

}  // namespace

std::unique_ptr<Session> open_session(std::shared_ptr<const Served> served, Blocks* blocks) {
  return std::make_unique<Queries>(std::move(served), blocks);
}

}  // namespace blindfetch::eval_keys
