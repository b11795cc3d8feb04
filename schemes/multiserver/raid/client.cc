#include "schemes/multiserver/chunks/client.h"

#include "schemes/multiserver/raid/params.h"

namespace blindfetch::raid {
namespace {

class Scheme final : public chunks::Scheme {
 public:
  using chunks::Scheme::Scheme;

  std::unique_ptr<rows::Sharing> share(Secret<uint32_t> wanted) const override {
    return std::make_unique<chunks::SeededSharing>(*this, std::move(wanted));
  }
};

std::shared_ptr<const rows::Scheme> row_scheme(const v1::Manifest& manifest,
                                               std::string_view parameters,
                                               const ThreatModel& threat_model) {
  return std::make_shared<Scheme>(chunks::Params::parse(kVariant, manifest, parameters),
                                  threat_model);
}

}  // namespace

ClientScheme client_scheme() {
  return rows::client_scheme_of<row_scheme>(kVariant.name, kVariant.revision);
}

}  // namespace blindfetch::raid
