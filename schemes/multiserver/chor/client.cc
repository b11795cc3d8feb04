#include "schemes/multiserver/chunks/client.h"

#include "schemes/multiserver/chor/params.h"

namespace blindfetch::chor {
namespace {

// A bit vector for each party and query. All but the last party's are drawn at random, and the last
// makes their XOR the unit vector.
class Vectors final : public rows::Sharing {
 public:
  Vectors(const chunks::Params& params, size_t parties, const Secret<uint32_t>& wanted)
      : size_(params.selection_bytes()), vectors_(parties, Secret<uint8_t>(wanted.size() * size_)) {
    const ByteSpan last = vectors_.back();
    for (size_t i = 0; i < wanted.size(); ++i)
      chunks::add_unit(params, 0, wanted[i], last.subspan(i * size_, size_));
    for (size_t party = 0; party + 1 < parties; ++party) {
      fill_with_secrets(vectors_[party]);
      xor_into(last, vectors_[party]);
    }
  }

  Secret<uint8_t> of_party(size_t party, size_t first_query, size_t count) const override {
    const ByteView some = ByteView(vectors_[party]).subspan(first_query * size_, count * size_);
    return {some.begin(), some.end()};
  }

 private:
  size_t size_;
  std::vector<Secret<uint8_t>> vectors_;
};

class Scheme final : public chunks::Scheme {
 public:
  using chunks::Scheme::Scheme;

  std::unique_ptr<rows::Sharing> share(Secret<uint32_t> wanted) const override {
    return std::make_unique<Vectors>(params(), sizes().parties, wanted);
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

}  // namespace blindfetch::chor
