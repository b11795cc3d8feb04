#include "schemes/multiserver/rows/client.h"

#include "base/error.h"
#include "schemes/multiserver/dpf/keys.h"
#include "schemes/multiserver/dpf/params.h"

namespace blindfetch::dpf {
namespace {

class KeyPairs final : public rows::Sharing {
 public:
  KeyPairs(const Params& params, const Secret<uint32_t>& wanted) : key_bytes_(params.key_bytes()) {
    for (const uint32_t row : wanted) {
      const std::array<Secret<uint32_t>, 2> pair = make_keys(params.levels(), row);
      for (size_t party = 0; party < 2; ++party) {
        keys_.at(party).insert(keys_.at(party).end(), pair.at(party).begin(), pair.at(party).end());
      }
    }
  }

  Secret<uint8_t> of_party(size_t party, size_t first_query, size_t count) const override {
    const ByteView some =
        bytes_of(keys_.at(party)).subspan(first_query * key_bytes_, count * key_bytes_);
    return {some.begin(), some.end()};
  }

 private:
  size_t key_bytes_;
  std::array<Secret<uint32_t>, 2> keys_;  // each party's, end to end
};

class Scheme final : public rows::Scheme {
 public:
  explicit Scheme(const Params& params)
      : rows::Scheme(
            {params, params.key_bytes(), params.columns(), kMostQueries, 2, 2, 1, kSecurity}),
        params_(params) {}

  // A row costs as much as this many more bytes, since it is reached by itself.
  Work scan() const override { return {Unit::kXorScan, params_.rows() * (params_.columns() + 64)}; }
  uint64_t resident_bytes() const override { return params_.rows() * params_.columns(); }

  std::unique_ptr<rows::Sharing> share(Secret<uint32_t> wanted) const override {
    return std::make_unique<KeyPairs>(params_, wanted);
  }

  std::vector<size_t> combine(std::span<const std::optional<ByteSource>> replies, uint64_t count,
                              uint64_t width, ByteStore& rows) const override {
    rows::xor_replies(replies, count, width, rows);
    return {};
  }

 private:
  Params params_;
};

std::shared_ptr<const rows::Scheme> row_scheme(const v1::Manifest& manifest,
                                               std::string_view parameters,
                                               const ThreatModel& threat_model) {
  if (threat_model.parties != 2) {
    fail(ErrorKind::kInput, "dpf is for two parties, and ", threat_model.parties,
         " are named; for more, have them serve goldberg or cip");
  }
  return std::make_shared<Scheme>(Params::parse(manifest, parameters));
}

}  // namespace

ClientScheme client_scheme() {
  ClientScheme scheme = rows::client_scheme_of<row_scheme>(kName, kRevision);
  scheme.assumption = "if AES is secure, unless the two parties collude";
  return scheme;
}

}  // namespace blindfetch::dpf
