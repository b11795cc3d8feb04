#include "schemes/batch/server.h"

#include <deque>

#include "schemes/api/scheme_client.h"

namespace blindfetch::batch {
namespace {

class JoinedReply final : public Reply {
 public:
  explicit JoinedReply(std::deque<std::unique_ptr<Reply>> replies)
      : replies_(std::move(replies)), size_(replies_.size() * replies_.front()->size()) {}

  uint64_t size() const override { return size_; }

  std::optional<SharedBytes> poll_part(const Waker& wake) override {
    std::optional<SharedBytes> part = replies_.front()->poll_part(wake);
    if (part) taken_ += part->size();
    if (taken_ == replies_.front()->size()) {
      replies_.pop_front();
      taken_ = 0;
    }
    return part;
  }

 private:
  std::deque<std::unique_ptr<Reply>> replies_;
  uint64_t size_;
  uint64_t taken_ = 0;  // of the first
};

class SeparateSessions final : public Session {
 public:
  explicit SeparateSessions(std::vector<std::unique_ptr<Session>> sessions)
      : sessions_(std::move(sessions)) {}

  size_t largest_message(v1::Kind kind) const override {
    return sessions_.size() * sessions_[0]->largest_for_one_query(kind);
  }

  uint64_t answer_bytes(v1::Kind kind, size_t message_bytes) const override {
    return sessions_.size() * sessions_[0]->answer_bytes(kind, message_bytes / sessions_.size());
  }

  std::chrono::seconds extra_patience() const override { return sessions_[0]->extra_patience(); }

  std::unique_ptr<Reply> accept(v1::Kind kind, const Request& request) override {
    const size_t each = request.message.size() / sessions_.size();
    if (each * sessions_.size() != request.message.size()) {
      fail(ErrorKind::kInput, "malformed query: ", request.message.size(),
           " bytes is not equally many for each of ", sessions_.size(), " buckets");
    }
    std::deque<std::unique_ptr<Reply>> replies;
    for (const auto& session : sessions_) {
      replies.push_back(session->accept(
          kind, {request.message.slice(replies.size() * each, each), request.flow}));
      if (replies.back() && replies.back()->size() != replies.front()->size()) {
        fail(ErrorKind::kInput, "malformed query: its buckets ask for replies of different sizes");
      }
    }
    return replies.front() ? std::make_unique<JoinedReply>(std::move(replies)) : nullptr;
  }

 private:
  std::vector<std::unique_ptr<Session>> sessions_;
};

class SeparateServers final : public SchemeServer {
 public:
  // A pool of shares for each bucket would take a thread and a scan of its own.
  SeparateServers(const ServerScheme& scheme, const ServerContext& context,
                  std::string_view parameters)
      : queue_(context.batcher.queue()) {
    ServerContext each{nullptr, context.batcher, context.options};
    each.options.may_precompute = false;
    each.is_replaced = context.is_replaced;
    each.for_one_query = true;
    for (std::shared_ptr<const Database>& bucket : context.database->buckets()) {
      each.database = std::move(bucket);
      servers_.push_back(scheme.prepare(each, parameters));
    }
  }

  std::unique_ptr<Session> open(std::string_view parameters) const override {
    constexpr uint64_t kSessionBytes = 256;  // with its seed, under `cip`
    Reservation room = queue_.hold_waiting(servers_.size() * kSessionBytes);
    std::vector<std::unique_ptr<Session>> sessions;
    sessions.reserve(servers_.size());
    for (const auto& server : servers_) sessions.push_back(server->open(parameters));
    auto all = std::make_unique<SeparateSessions>(std::move(sessions));
    all->hold(std::move(room));
    return all;
  }

 private:
  QueueLimit& queue_;
  std::vector<std::unique_ptr<SchemeServer>> servers_;
};

}  // namespace

bool serves_batches(const ServerScheme& scheme) {
  return find_client_scheme(scheme.name)->takes_batches;
}

v1::Offer batch_offer(const ServerScheme& scheme, const v1::Manifest& manifest,
                      const SchemeOptions& options) {
  const v1::Manifest bucket = bucket_manifest(manifest);
  if (scheme.propose_for_buckets == nullptr) return scheme.offer(bucket, options);
  v1::Offer offer;
  offer.set_scheme(std::string(scheme.name));
  offer.set_revision(scheme.revision);
  offer.set_parameters(scheme.propose_for_buckets(bucket, manifest.batch().buckets(), options));
  return offer;
}

std::unique_ptr<SchemeServer> prepare_buckets(const ServerScheme& scheme,
                                              const ServerContext& context,
                                              std::string_view parameters) {
  if (scheme.prepare_for_buckets != nullptr) return scheme.prepare_for_buckets(context, parameters);
  return std::make_unique<SeparateServers>(scheme, context, parameters);
}

}  // namespace blindfetch::batch
