#include "schemes/multiserver/cip/client.h"

#include "schemes/multiserver/chunks/client.h"
#include "schemes/multiserver/cip/params.h"

namespace blindfetch::cip {
namespace {

class ServersSeeds final : public chunks::SeededSharing {
 public:
  using SeededSharing::SeededSharing;

  bool needs_handshake() const override { return true; }

  void handshake(size_t party, Channel& channel) override {
    const ByteSpan seeds = seeds_of(party);
    Bytes count;
    append_le(count, static_cast<uint32_t>(seeds.size() / chunks::kSeedBytes));
    channel.send(kSeeds, count);
    channel.receive(kSeeds, seeds);
  }
};

class Scheme final : public chunks::Scheme {
 public:
  using chunks::Scheme::Scheme;

  // The pool has the sums over all chunks but the party's own.
  Work scan() const override { return {Unit::kXorScan, resident_bytes() / params().held()}; }

  Traffic handshake_traffic(size_t queries) const override {
    return {wire_bytes(kSeeds, sizeof(uint32_t)), wire_bytes(kSeeds, queries * chunks::kSeedBytes)};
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
