#include <algorithm>

#include "schemes/api/scheme_server.h"
#include "schemes/trivial/params.h"

namespace blindfetch::trivial {
namespace {

class AllSlots final : public Reply {
 public:
  explicit AllSlots(std::shared_ptr<const Database> database) : database_(std::move(database)) {}

  uint64_t size() const override { return database_bytes(database_->manifest()); }

  Bytes next_part() override {
    Bytes part(std::min(kMiB, size() - offset_));
    database_->read(offset_, part);
    offset_ += part.size();
    return part;
  }

 private:
  std::shared_ptr<const Database> database_;
  uint64_t offset_ = 0;
};

class Download final : public Session {
 public:
  explicit Download(std::shared_ptr<const Database> database) : database_(std::move(database)) {}

  std::unique_ptr<Reply> preamble() override { return std::make_unique<AllSlots>(database_); }

 private:
  std::shared_ptr<const Database> database_;
};

class Server final : public SchemeServer {
 public:
  explicit Server(const ServerContext& context) : database_(context.database) {}

  std::unique_ptr<Session> open(std::string_view parameters) const override {
    if (!parameters.empty()) fail(ErrorKind::kStale, "the trivial scheme has no parameters");
    return std::make_unique<Download>(database_);
  }

 private:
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
