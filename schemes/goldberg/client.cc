// The client half of `goldberg`: which rows a look-up needs, each party's messages, and the rows
// again from the replies that agree.
#include <algorithm>

#include "base/error.h"
#include "base/progress.h"
#include "kernels/modular.h"
#include "schemes/goldberg/liars.h"
#include "schemes/goldberg/params.h"
#include "schemes/goldberg/shares.h"
#include "schemes/scheme_client.h"

namespace blindfetch::goldberg {
namespace {

// In place. An element is the sum of three signed bytes, times 1, 2^8 and 2^16.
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

// Turns the replies of one stream into the rows that it asked for, end to end.
struct RowDecoder {
  Decoded operator()(std::span<const std::optional<ByteSource>> all, Spool& rows) const {
    std::vector<size_t> parties;
    std::vector<Field::Element> points;
    std::vector<ByteSource> replies;
    for (size_t party = 0; party < all.size(); ++party) {
      const std::optional<ByteSource>& reply = all[party];
      if (!reply) continue;
      parties.push_back(party);
      points.push_back(point_of_party(trust, party));
      replies.push_back(*reply);
    }
    const auto wrong = find_liars(params.field(), points, replies, trust.needed());
    if (!wrong) {
      fail(ErrorKind::kVerification, "the ", replies.size(), " parties' replies disagree, and too ",
           "few agree to tell who lies; do not retry with these parties");
    }
    Decoded decoded;
    for (const size_t liar : *wrong) {
      const auto at = static_cast<ptrdiff_t>(liar - decoded.liars.size());
      points.erase(points.begin() + at);
      replies.erase(replies.begin() + at);
      decoded.liars.push_back(parties[liar]);
    }
    points.resize(trust.needed());
    const uint64_t start = rows.size();
    interpolate(points, replies, rows);
    for (const uint64_t offset : offsets) {
      decoded.slots.push_back(rows.source().slice(start + offset, lookup_bytes));
    }
    return decoded;
  }

  void interpolate(std::span<const Field::Element> points, std::span<const ByteSource> replies,
                   Spool& rows) const {
    const Field& field = params.field();
    std::vector<std::vector<Field::Element>> weights(trust.ramp);
    for (Field::Element secret = 0; secret < trust.ramp; ++secret) {
      weights[secret] = field.lagrange(points, secret);
    }
    const uint64_t piece_columns = 1024 * params.column_unit();
    for (uint64_t row = 0; row < offsets.size() * params.rows_per_lookup(); ++row) {
      for (uint64_t column = 0; column < params.row_bytes(); column += piece_columns) {
        Bytes sum(params.reply_bytes(std::min(piece_columns, params.columns() - column)));
        const uint64_t at = (row / trust.ramp * params.reply_bytes()) + params.reply_bytes(column);
        for (size_t i = 0; i < points.size(); ++i) {
          field.multiply_add(sum, replies[i].slice(at, sum.size()).all(),
                             weights[row % trust.ramp][i]);
        }
        if (field.is_prime()) unfold_columns(sum);
        rows.append(ByteView(sum).first(std::min(piece_columns, params.row_bytes() - column)));
      }
    }
  }

  Params params;
  Trust trust;
  uint64_t lookup_bytes;
  std::vector<uint64_t> offsets;  // of each look-up's slots among the rows
};

class SharedInquiry final : public Inquiry {
 public:
  SharedInquiry(RowDecoder decoder, Secret<uint32_t> wanted)
      : decoder_(std::move(decoder)),
        shares_(decoder_.params.field(), decoder_.trust, decoder_.params.rows(),
                std::move(wanted)) {}

  // Keeps a window of messages in flight, so that they share passes without unbounded queues.
  void ask(size_t party, Channel& channel, Spool& replies) override {
    const Params& params = decoder_.params;
    const size_t each = params.queries_per_message();
    const auto queries_in = [&](size_t message) {
      return std::min(each, shares_.queries() - (message * each));
    };
    const size_t count = divide_up(shares_.queries(), each);
    Progress progress("fetching", shares_.queries() * params.reply_bytes());
    Bytes part;
    for (uint32_t sent = 0, answered = 0; answered < count; ++answered) {
      for (; sent < count && sent - answered < params.window(); ++sent) {
        channel.send({sent, v1::KIND_QUERY},
                     shares_.of_party(party, sent * each, queries_in(sent)));
      }
      for (uint64_t left = queries_in(answered) * params.reply_bytes(); left > 0;) {
        part.resize(std::min<uint64_t>(left, kFrameBytes));
        left -= part.size();
        channel.receive({answered, v1::KIND_REPLY}, part, left == 0);
        replies.append(part);
        progress.advance(part.size());
      }
    }
  }

  Decoder decoder() const override { return decoder_; }

 private:
  RowDecoder decoder_;
  Shares shares_;
};

class Client final : public SchemeClient {
 public:
  Client(const v1::Manifest& manifest, std::string_view parameters, const Trust& trust)
      : params_(Params::parse(manifest, parameters)),
        trust_(trust),
        slot_size_(manifest.slot_size()),
        lookup_bytes_(lookup_bytes(manifest)) {}

  std::optional<uint32_t> security() const override { return std::nullopt; }
  size_t parties() const override { return trust_.parties; }

  // A stream's random shares are held until every party has had its own.
  size_t lookups_per_stream() const override {
    const uint64_t held = params_.rows_per_lookup() * params_.query_bytes() * trust_.threshold;
    return std::clamp<uint64_t>(kMaxMessageBytes / held, 1, SchemeClient::lookups_per_stream());
  }

  Traffic traffic(size_t lookups) const override {
    Traffic total;
    uint64_t left = divide_up(lookups * params_.rows_per_lookup(), trust_.ramp);
    for (uint32_t number = 0; left > 0; ++number) {
      const uint64_t queries = std::min(left, params_.queries_per_message());
      total += {wire_bytes({number, v1::KIND_QUERY}, queries * params_.query_bytes()),
                wire_bytes({number, v1::KIND_REPLY}, queries * params_.reply_bytes())};
      left -= queries;
    }
    return total;
  }

  std::unique_ptr<Inquiry> inquire(std::span<const uint64_t> first_slots) const override {
    RowDecoder decoder{params_, trust_, lookup_bytes_, {}};
    Secret<uint32_t> wanted;
    for (const uint64_t slot : first_slots) {
      const uint64_t first =
          std::min(slot / params_.slots_per_row(), params_.rows() - params_.rows_per_lookup());
      decoder.offsets.push_back((wanted.size() * params_.row_bytes()) + (slot * slot_size_) -
                                (first * params_.row_bytes()));
      for (uint64_t i = 0; i < params_.rows_per_lookup(); ++i) {
        wanted.push_back(static_cast<uint32_t>(first + i));
      }
    }
    wanted.resize(round_up(wanted.size(), trust_.ramp));
    return std::make_unique<SharedInquiry>(std::move(decoder), std::move(wanted));
  }

 private:
  Params params_;
  Trust trust_;
  uint64_t slot_size_;
  uint64_t lookup_bytes_;
};

}  // namespace

ClientScheme client_scheme() {
  return {kName, kRevision,
          [](const v1::Manifest& manifest, std::string_view parameters,
             const Trust& trust) -> std::unique_ptr<SchemeClient> {
            return std::make_unique<Client>(manifest, parameters, trust);
          },
          true};
}

}  // namespace blindfetch::goldberg
