#include "schemes/api/file_reply.h"
#include "schemes/trivial/params.h"

namespace blindfetch::trivial {
namespace {

class Download final : public Session {
 public:
  Download(const Batcher& batcher, std::shared_ptr<const Database> database)
      : batcher_(batcher), database_(std::move(database)) {}

  std::unique_ptr<Reply> preamble() override {
    return std::make_unique<FileReply>(batcher_, database_->slots().owning(database_));
  }

 private:
  const Batcher& batcher_;
  std::shared_ptr<const Database> database_;
};

class Server final : public SchemeServer {
 public:
  explicit Server(const ServerContext& context)
      : batcher_(context.batcher), database_(context.database) {}

  std::unique_ptr<Session> open(std::string_view parameters) const override {
    if (!parameters.empty()) fail(ErrorKind::kStale, "the trivial scheme has no parameters");
    return std::make_unique<Download>(batcher_, database_);
  }

 private:
  const Batcher& batcher_;
  std::shared_ptr<const Database> database_;
};

}  // namespace

ServerScheme server_scheme() {
  return {.name = kName,
          .revision = kRevision,
          .propose = [](const v1::Manifest&, const SchemeOptions&) { return std::string(); },
          .prepare = [](const ServerContext& context, std::string_view)
              -> std::unique_ptr<SchemeServer> { return std::make_unique<Server>(context); }};
}

}  // namespace blindfetch::trivial
