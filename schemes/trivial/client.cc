#include <limits>

#include "base/error.h"
#include "schemes/api/scheme_client.h"
#include "schemes/trivial/params.h"

namespace blindfetch::trivial {
namespace {

// It sends nothing, so it has no secrets.
class Download final : public QueryBatch {
 public:
  explicit Download(uint64_t bytes) : bytes_(bytes) {}

  void write(size_t /*party*/, MessageId /*id*/, Bytes& /*message*/) override {}
  void read(size_t /*party*/, MessageId /*id*/, ByteView part, ByteStore& replies) override {
    replies.append(part);
  }
  Decoder decoder() const override { return plain_runs_decoder({0}, bytes_); }

 private:
  uint64_t bytes_;
};

class Client final : public SchemeClient {
 public:
  explicit Client(const v1::Manifest& manifest) : bytes_(database_bytes(manifest)) {
    if (bytes_ > kMaxDownloadBytes) {
      fail(ErrorKind::kInput, "the database has ", format_size(bytes_),
           ", and a client downloads at most ", format_size(kMaxDownloadBytes));
    }
  }

  std::optional<uint32_t> security() const override { return std::nullopt; }

  size_t lookups_per_stream() const override { return std::numeric_limits<size_t>::max(); }

  Schedule schedule(size_t /*lookups*/) const override {
    return {.preamble = Schedule::Received{{0, v1::KIND_PREAMBLE}, bytes_}};
  }

  Estimate estimate(size_t /*lookups*/) const override {
    return {.answer = Work(Unit::kFileRead, bytes_) + Work(Unit::kCopy, bytes_),
            // The client checks every slot, at about the cost of two changes of form.
            .decode = Work(Unit::kCopy, 3 * bytes_) + Work(Unit::kPack, 2 * bytes_),
            .bytes_down = bytes_};
  }

  std::unique_ptr<QueryBatch> make_batch(std::span<const uint64_t> /*first_slots*/) const override {
    return std::make_unique<Download>(bytes_);
  }

 private:
  uint64_t bytes_;
};

}  // namespace

ClientScheme client_scheme() {
  return {.name = kName,
          .revision = kRevision,
          .make = [](const v1::Manifest& manifest, std::string_view, const ThreatModel&)
              -> std::unique_ptr<SchemeClient> { return std::make_unique<Client>(manifest); },
          .assumption = "whatever the server does"};
}

}  // namespace blindfetch::trivial
