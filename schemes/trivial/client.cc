#include <limits>

#include "base/error.h"
#include "base/progress.h"
#include "schemes/api/scheme_client.h"
#include "schemes/trivial/params.h"

namespace blindfetch::trivial {
namespace {

constexpr MessageId kSlots{0, v1::KIND_PREAMBLE};

class Client final : public OneServerClient {
 public:
  explicit Client(const v1::Manifest& manifest)
      : OneServerClient(database_bytes(manifest)), bytes_(database_bytes(manifest)) {
    if (bytes_ > kMaxDownloadBytes) {
      fail(ErrorKind::kInput, "the database has ", format_size(bytes_),
           ", and a client downloads at most ", format_size(kMaxDownloadBytes));
    }
  }

  std::optional<uint32_t> security() const override { return std::nullopt; }

  size_t lookups_per_stream() const override { return std::numeric_limits<size_t>::max(); }

  Traffic traffic(size_t /*lookups*/) const override { return {0, wire_bytes(kSlots, bytes_)}; }

  Estimate estimate(size_t /*lookups*/) const override {
    return {.answer = Work(Unit::kFileRead, bytes_) + Work(Unit::kCopy, bytes_),
            // The client checks every slot, at about the cost of two changes of form.
            .decode = Work(Unit::kCopy, 3 * bytes_) + Work(Unit::kPack, 2 * bytes_),
            .bytes_down = bytes_};
  }

 private:
  Secret<Place> fetch(Channel& channel, std::span<const uint64_t> /*first_slots*/,
                      Spool& replies) const override {
    const Place all{0, replies.size()};
    Progress progress("downloading", bytes_);
    channel.receive(kSlots, bytes_, replies, progress);
    return {all};
  }

  uint64_t bytes_;
};

}  // namespace

ClientScheme client_scheme() {
  return {kName, kRevision,
          [](const v1::Manifest& manifest, std::string_view, const ThreatModel&)
              -> std::unique_ptr<SchemeClient> { return std::make_unique<Client>(manifest); },
          "whatever the server does"};
}

}  // namespace blindfetch::trivial
