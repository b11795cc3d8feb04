#include "schemes/multiserver/cip/client.h"

#include <algorithm>

#include "schemes/multiserver/chunks/client.h"
#include "schemes/multiserver/cip/params.h"

namespace blindfetch::cip {
namespace {

class ServersSeeds final : public chunks::SeededSharing {
 public:
  using SeededSharing::SeededSharing;

  void write_handshake(size_t party, Bytes& message) override {
    append_le(message, static_cast<uint32_t>(seeds_of(party).size() / chunks::kSeedBytes));
  }

  void read_handshake(size_t party, ByteView reply) override {
    std::ranges::copy(reply, seeds_of(party).begin());
  }
};

class Scheme final : public chunks::Scheme {
 public:
  using chunks::Scheme::Scheme;

  // The pool has the sums over all chunks but the party's own.
  Work scan() const override { return {Unit::kXorScan, resident_bytes() / params().held()}; }

  // The client says how many seeds it wants, and each party sends that many of its own.
  std::optional<Schedule::RoundTrip> handshake(size_t queries) const override {
    const uint64_t seeds = queries * chunks::kSeedBytes;
    return Schedule::RoundTrip{{kSeeds, sizeof(uint32_t)}, {kSeeds, seeds, seeds}};
  }

  std::unique_ptr<rows::Sharing> share(Secret<uint32_t> wanted) const override {
    return std::make_unique<ServersSeeds>(*this, std::move(wanted));
  }
};

}  // namespace

std::shared_ptr<const rows::Scheme> row_scheme(const v1::Manifest& manifest,
                                               std::string_view parameters,
                                               const ThreatModel& threat_model) {
  return std::make_shared<Scheme>(chunks::Params::parse(kVariant, manifest, parameters),
                                  threat_model);
}

ClientScheme client_scheme() {
  return rows::client_scheme_of<row_scheme>(kVariant.name, kVariant.revision);
}

}  // namespace blindfetch::cip
