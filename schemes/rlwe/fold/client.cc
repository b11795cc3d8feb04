#include "schemes/rlwe/fold/client.h"

#include "base/progress.h"
#include "crypto/secret_random.h"
#include "kernels/cpu/cpu_device.h"
#include "schemes/rlwe/eval_keys/client.h"

namespace blindfetch::fold {
namespace {

class Client final : public eval_keys::Client {
 public:
  explicit Client(Params params)
      : eval_keys::Client(params.element_bytes(), params.sizes()), params_(std::move(params)) {}

  std::optional<uint32_t> security() const override { return params_.chain().security(); }
  Estimate estimate(size_t lookups) const override { return params_.estimate(lookups); }

 private:
  Secret<Place> fetch(Channel& channel, std::span<const uint64_t> first_slots,
                      Spool& replies) const override {
    const QueryGenerator generator(params_);
    const uint64_t aggregation = params_.shape().aggregation;
    Progress progress("fetching", first_slots.size() * params_.width());
    Bytes ciphertext(params_.ciphertext_bytes());
    Secret<Place> places;
    exchange(
        channel, generator.keys(), first_slots,
        [&](uint64_t first_slot, Bytes& query) { generator.ask(first_slot / aggregation, query); },
        [&](uint64_t first_slot, eval_keys::Incoming& reply) {
          places.push_back({first_slot / aggregation * aggregation, replies.size()});
          for (uint64_t i = 0; i < params_.width(); ++i) {
            reply.read(ciphertext);
            replies.append(bytes_of(generator.read(first_slot / aggregation, ciphertext)));
            progress.advance(1);
          }
        });
    return places;
  }

  Params params_;
};

}  // namespace

QueryGenerator::QueryGenerator(const Params& params)
    : params_(params),
      columns_(params.shape()),
      cipher_(params.chain()),
      key_(cipher_.make_key()),
      unscale_(inverse_mod(params.reply_scale(), kPlainModulus)),
      cpu_(make_cpu_device(1)) {}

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
  cpu_->inverse_ntt(columns_.ring().view(), {values.data()});
  cipher_.encrypt(key_, values, kPlainModulus, query);
}

Secret<uint16_t> QueryGenerator::read(uint64_t element, ByteView ciphertext) const {
  const Divisor& modulus = columns_.ring().primes()[0].divisor;
  Secret<uint32_t> values = cipher_.phase(key_, ciphertext, params_.precision());
  for (uint32_t& value : values) {
    const uint64_t rounded = ((uint64_t{value} * kPlainModulus) + (uint64_t{1} << 31U)) >> 32U;
    value = static_cast<uint32_t>(modulus.remainder(rounded * unscale_));
  }
  cpu_->ntt(columns_.ring().view(), {values.data()});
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
  return {kName, kRevision,
          [](const v1::Manifest& manifest, std::string_view parameters,
             const ThreatModel& /*threat_model*/) -> std::unique_ptr<SchemeClient> {
            return std::make_unique<Client>(Params::parse(manifest, parameters));
          },
          kLattices};
}

}  // namespace blindfetch::fold
