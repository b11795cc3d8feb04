#include "schemes/rlwe/fold/client.h"

#include "crypto/secret_random.h"
#include "schemes/api/scheme_client.h"
#include "schemes/rlwe/eval_keys/client.h"

namespace blindfetch::fold {
namespace {

class Batch final : public QueryBatch {
 public:
  Batch(const Params& params, std::span<const uint64_t> first_slots)
      : params_(params), generator_(params) {
    const uint64_t aggregation = params.shape().aggregation;
    for (const uint64_t slot : first_slots) {
      elements_.push_back(slot / aggregation);
      run_slots_.push_back(elements_.back() * aggregation);
    }
  }

  void write(size_t /*party*/, MessageId id, Bytes& message) override {
    if (id == eval_keys::kKeys) {
      message = generator_.keys();
    } else {
      generator_.ask(elements_[id.query], message);
    }
  }

  void read(size_t /*party*/, MessageId id, ByteView ciphertext, ByteStore& replies) override {
    replies.append(bytes_of(generator_.read(elements_[id.query], ciphertext)));
  }

  Decoder decoder() const override {
    return plain_runs_decoder(run_slots_, params_.element_bytes());
  }

 private:
  const Params& params_;
  QueryGenerator generator_;
  Secret<uint64_t> elements_;   // the one that each look-up wants
  Secret<uint64_t> run_slots_;  // the first slot of each of those
};

class Client final : public SchemeClient {
 public:
  explicit Client(Params params) : params_(std::move(params)) {}

  std::optional<uint32_t> security() const override { return params_.chain().security(); }
  Schedule schedule(size_t lookups) const override {
    return eval_keys::schedule(params_.sizes(), lookups, params_.ciphertext_bytes());
  }
  Estimate estimate(size_t lookups) const override { return params_.estimate(lookups); }

  std::unique_ptr<QueryBatch> make_batch(std::span<const uint64_t> first_slots) const override {
    return std::make_unique<Batch>(params_, first_slots);
  }

 private:
  Params params_;
};

}  // namespace

QueryGenerator::QueryGenerator(const Params& params)
    : params_(params),
      columns_(params.shape()),
      cipher_(params.chain()),
      key_(cipher_.make_key()),
      unscale_(inverse_mod(params.reply_scale(), kPlainModulus)) {}

Bytes QueryGenerator::keys() const {
  Bytes keys;
  if (params_.rotation_key_bytes() > 0) cipher_.write_substitution_key(key_, kRotation, keys);
  if (params_.square_key_bytes() > 0) {
    cipher_.write_square_key(key_, params_.chain_at(params_.shape().depth).primes.size(), keys);
  }
  return keys;
}

// The folded string starts in the element's column, so that rotation r leaves its bit r there.
void QueryGenerator::ask(uint64_t element, Bytes& query) const {
  const uint32_t period = params_.shape().period;
  const Secret<uint32_t> ones = params_.tree().fold(element >> std::countr_zero(period));
  Secret<uint32_t> values(params_.shape().degree);
  columns_.for_each_run([&](size_t column, size_t /*place*/, size_t start) {
    const auto offset = static_cast<uint32_t>((column - element) & (period - 1));
    uint32_t mask = 0;
    for (const uint32_t one : ones) mask |= equal_mask(offset, one);
    std::fill_n(&values[start], columns_.run_values(), mask & 1U);
  });
  cpu_.inverse_ntt(columns_.ring().view(), {values.data()});
  cipher_.encrypt(key_, values, kPlainModulus, query);
}

Secret<uint16_t> QueryGenerator::read(uint64_t element, ByteView ciphertext) const {
  const Divisor& modulus = columns_.ring().primes()[0].divisor;
  Secret<uint32_t> values = cipher_.phase(key_, ciphertext, params_.precision());
  for (uint32_t& value : values) {
    const uint64_t rounded = ((uint64_t{value} * kPlainModulus) + (uint64_t{1} << 31U)) >> 32U;
    value = static_cast<uint32_t>(modulus.remainder(rounded * unscale_));
  }
  cpu_.ntt(columns_.ring().view(), {values.data()});
  const auto wanted = static_cast<uint32_t>(element & (params_.shape().period - 1));
  Secret<uint16_t> piece(2 * columns_.run_values());
  columns_.for_each_run([&](size_t column, size_t place, size_t start) {
    const uint32_t mask = equal_mask(static_cast<uint32_t>(column), wanted);
    for (size_t i = 0; i < columns_.run_values(); ++i) {
      piece[place + i] |= static_cast<uint16_t>(values[start + i] & mask);
    }
  });
  return piece;
}

ClientScheme client_scheme() {
  return {.name = kName,
          .revision = kRevision,
          .make = [](const v1::Manifest& manifest, std::string_view parameters,
                     const ThreatModel& /*threat_model*/) -> std::unique_ptr<SchemeClient> {
            return std::make_unique<Client>(Params::parse(manifest, parameters));
          },
          .assumption = kLattices};
}

}  // namespace blindfetch::fold
