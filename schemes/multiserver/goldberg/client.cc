#include "schemes/multiserver/goldberg/client.h"

#include <algorithm>

#include "base/error.h"
#include "kernels/modular.h"
#include "schemes/multiserver/goldberg/liars.h"
#include "schemes/multiserver/goldberg/params.h"
#include "schemes/multiserver/goldberg/shares.h"

namespace blindfetch::goldberg {
namespace {

// Turns elements of the prime field back into bytes, in place. An element is the sum of three
// signed bytes, times 1, 2^8 and 2^16.
void unfold_columns(Bytes& elements) {
  constexpr uint32_t kBias = 0x808080;
  const size_t count = elements.size() / sizeof(uint32_t);
  for (size_t i = 0; i < count; ++i) {
    const auto element = load_le<uint32_t>(&elements[i * sizeof(uint32_t)]);
    const uint32_t bytes = reduce_once(element + kBias, Field::kPrime) ^ kBias;
    std::memcpy(&elements[i * kColumnsInPrime], &bytes, kColumnsInPrime);
  }
  elements.resize(count * kColumnsInPrime);
}

class Scheme final : public rows::Scheme {
 public:
  // A stream's random shares are held until every party has had its own.
  Scheme(const Params& params, const ThreatModel& threat_model)
      : rows::Scheme({params, params.query_bytes(), params.reply_bytes(),
                      kMaxMessageBytes / params.query_bytes() / threat_model.threshold,
                      threat_model.parties, threat_model.needed(), threat_model.ramp}),
        params_(params),
        threat_model_(threat_model) {
    if (!product_within(params.query_bytes() * params.rows_per_lookup(), threat_model.threshold,
                        4 * kMaxMessageBytes)) {
      refuse_offer(kName,
                   concat(params.rows(), " rows are past the client's limits at this threshold"));
    }
  }

  Work scan() const override {
    return {params_.field().is_prime() ? Unit::kWordScan : Unit::kFieldScan, resident_bytes()};
  }
  uint64_t resident_bytes() const override { return params_.rows() * params_.columns(); }

  std::unique_ptr<rows::Sharing> share(Secret<uint32_t> wanted) const override {
    return std::make_unique<Shares>(params_.field(), threat_model_, params_.rows(),
                                    std::move(wanted));
  }

  std::vector<size_t> combine(std::span<const std::optional<ByteSource>> all, uint64_t count,
                              uint64_t width, ByteStore& rows) const override {
    std::vector<size_t> parties;
    std::vector<Field::Element> points;
    std::vector<ByteSource> replies;
    for (size_t party = 0; party < all.size(); ++party) {
      const std::optional<ByteSource>& reply = all[party];
      if (!reply) continue;
      parties.push_back(party);
      points.push_back(point_of_party(threat_model_, party));
      replies.push_back(*reply);
    }
    const auto wrong = find_liars(params_.field(), points, replies, threat_model_.needed());
    if (!wrong) {
      fail(ErrorKind::kVerification, "the ", replies.size(), " parties' replies disagree, and too ",
           "few agree to tell who lies; do not retry with these parties");
    }
    std::vector<size_t> liars;
    for (const size_t liar : *wrong) {
      const auto at = static_cast<ptrdiff_t>(liar - liars.size());
      points.erase(points.begin() + at);
      replies.erase(replies.begin() + at);
      liars.push_back(parties[liar]);
    }
    points.resize(threat_model_.needed());
    interpolate(points, replies, count, width, rows);
    return liars;
  }

 private:
  void interpolate(std::span<const Field::Element> points, std::span<const ByteSource> replies,
                   uint64_t count, uint64_t width, ByteStore& rows) const {
    const Field& field = params_.field();
    std::vector<std::vector<Field::Element>> weights(threat_model_.ramp);
    for (Field::Element secret = 0; secret < threat_model_.ramp; ++secret) {
      weights[secret] = field.lagrange(points, secret);
    }
    const uint64_t columns = round_up(width, params_.column_unit());
    const uint64_t piece_columns = 1024 * params_.column_unit();
    for (uint64_t row = 0; row < count; ++row) {
      for (uint64_t column = 0; column < width; column += piece_columns) {
        Bytes sum(params_.reply_bytes(std::min(piece_columns, columns - column)));
        const uint64_t at = params_.reply_bytes((row / threat_model_.ramp * columns) + column);
        for (size_t i = 0; i < points.size(); ++i) {
          field.multiply_add(sum, replies[i].slice(at, sum.size()).all(),
                             weights[row % threat_model_.ramp][i]);
        }
        if (field.is_prime()) unfold_columns(sum);
        rows.append(ByteView(sum).first(std::min(piece_columns, width - column)));
      }
    }
  }

  Params params_;
  ThreatModel threat_model_;
};

}  // namespace

std::shared_ptr<const rows::Scheme> row_scheme(const v1::Manifest& manifest,
                                               std::string_view parameters,
                                               const ThreatModel& threat_model) {
  return std::make_shared<Scheme>(Params::parse(manifest, parameters), threat_model);
}

ClientScheme client_scheme() { return rows::client_scheme_of<row_scheme>(kName, kRevision); }

}  // namespace blindfetch::goldberg
