// Encrypting and decrypting take long enough for a server to time them, or to time out. So all the
// queries are made before the stream opens, and no reply is decrypted until it has closed.
#include "schemes/dj/tree/client.h"

#include <algorithm>

#include "base/error.h"
#include "base/progress.h"
#include "crypto/secret_random.h"

namespace blindfetch::tree {
namespace {

using damgard_jurik::Integer;
using damgard_jurik::PrivateKey;

struct ReplyDecoder {
  Decoded operator()(std::span<const std::optional<ByteSource>> replies, ByteStore& scratch) const {
    const ByteSource reply = replies[0].value_or(ByteSource());
    Progress progress("decrypting", first_slots.size() * params.width());
    Secret<uint8_t> plaintext(params.plaintext_bytes());
    Decoded decoded;
    uint64_t at = 0;
    for (const uint64_t first_slot : first_slots) {
      const uint64_t start = scratch.size();
      for (uint64_t tree = 0; tree < params.width(); ++tree, at += params.root_bytes()) {
        open_root(params, *key, reply.slice(at, params.root_bytes()).all(), plaintext);
        scratch.append(plaintext);
        progress.advance(1);
      }
      decoded.runs.push_back({first_slot, scratch.source().slice(start, params.leaf_bytes())});
    }
    return decoded;
  }

  Params params;
  std::shared_ptr<const PrivateKey> key;
  Secret<uint64_t> first_slots;  // of each look-up's leaf
};

class Batch final : public QueryBatch {
 public:
  Batch(const Params& params, std::span<const uint64_t> first_slots)
      : decoder_{params, std::make_shared<const PrivateKey>(PrivateKey::generate(
                             params.shape().modulus_bits, params.nesting(params.levels() - 1)))} {
    const uint64_t aggregation = params.shape().aggregation;
    Progress progress("encrypting", first_slots.size());
    for (const uint64_t slot : first_slots) {
      queries_.push_back(make_query(params, *decoder_.key, slot / aggregation));
      decoder_.first_slots.push_back(slot / aggregation * aggregation);
      progress.advance(1);
    }
  }

  void write(size_t /*party*/, MessageId id, Bytes& message) override {
    if (id == kModulus) {
      message.resize(decoder_.params.modulus_bytes());
      damgard_jurik::write_integer(decoder_.key->modulus(), message);
    } else {
      message = std::move(queries_[id.query]);
    }
  }

  void read(size_t /*party*/, MessageId /*id*/, ByteView part, ByteStore& replies) override {
    replies.append(part);
  }

  Decoder decoder() const override { return decoder_; }

 private:
  ReplyDecoder decoder_;
  std::vector<Bytes> queries_;
};

class Client final : public SchemeClient {
 public:
  explicit Client(Params params) : params_(std::move(params)) {}

  std::optional<uint32_t> security() const override {
    return params_.shape().modulus_bits == damgard_jurik::kModulusBits ? 128 : 0;
  }

  Estimate estimate(size_t lookups) const override { return params_.estimate(lookups); }

  size_t lookups_per_stream() const override {
    return std::min<uint64_t>(kMaxMessageBytes / params_.query_bytes(), kUsualLookupsPerStream);
  }

  Schedule schedule(size_t lookups) const override {
    // For a server that is busy, or slower than most.
    constexpr double kSlowest = 20;
    constexpr double kLongest = 24 * 3600;
    const double seconds =
        (kSlowest * params_.products() * params_.product_seconds()) + (2 * params_.link_seconds());
    const auto query = [this](uint32_t number) {
      return Schedule::query_and_reply(number, params_.query_bytes(), params_.reply_bytes());
    };
    return {
        .setup = {{kModulus, params_.modulus_bytes()}},
        .queries = static_cast<uint32_t>(lookups),
        .query = query,
        .extra_patience = std::chrono::seconds(static_cast<int64_t>(std::min(seconds, kLongest)))};
  }

  std::unique_ptr<QueryBatch> make_batch(std::span<const uint64_t> first_slots) const override {
    return std::make_unique<Batch>(params_, first_slots);
  }

 private:
  Params params_;
};

}  // namespace

Bytes make_query(const Params& params, const PrivateKey& key, uint64_t leaf) {
  Bytes query(params.query_bytes());
  ByteSpan rest = query;
  for (size_t level = 0; level < params.levels(); ++level) {
    const uint32_t children = params.shape().children[level];
    const auto wanted = static_cast<uint32_t>(leaf % children);
    leaf /= children;
    for (uint32_t child = 1; child < children; ++child) {
      key.encrypt_bit(params.nesting(level), equal_mask(child, wanted) & 1U,
                      rest.first(params.ciphertext_bytes(level)));
      rest = rest.subspan(params.ciphertext_bytes(level));
    }
  }
  return query;
}

void open_root(const Params& params, const PrivateKey& key, ByteView root, ByteSpan plaintext) {
  const size_t size = params.ciphertext_bytes(params.levels() - 1);
  std::vector<Integer> values;
  for (; !root.empty(); root = root.subspan(size))
    values.push_back(damgard_jurik::read_integer(root.first(size)));
  for (size_t level = params.levels(); level-- > 0;) {
    for (Integer& value : values) value = key.decrypt(params.nesting(level), value);
    if (values.size() == 1) continue;
    for (size_t i = 0; 2 * i < values.size(); ++i)
      values[i] = values[2 * i] + values[(2 * i) + 1] * key.modulus();
    values.resize(values.size() / 2);
  }
  damgard_jurik::write_integer(values[0], plaintext);
}

std::unique_ptr<SchemeClient> make_client(Params params, const ThreatModel& threat_model) {
  if (const uint32_t bits = params.shape().modulus_bits;
      bits < damgard_jurik::kModulusBits && threat_model.least_security > 0) {
    refuse_offer(params.variant().name,
                 concat("a ", bits, "-bit modulus is weaker than 128-bit security"));
  }
  return std::make_unique<Client>(std::move(params));
}

}  // namespace blindfetch::tree
