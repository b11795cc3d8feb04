#include "schemes/lwe/query.h"

#include <algorithm>

#include "crypto/rlwe/small_polys.h"

namespace blindfetch::lwe {

QueryGenerator::QueryGenerator(const Params& params)
    : params_(params), public_(public_polynomials(params, kPolyWords)) {}

QuerySecret QueryGenerator::ask(uint64_t row, Bytes& message) const {
  const Secret<int8_t> ternary = sample_ternary(kDegree);
  QuerySecret secret{Secret<uint32_t>(2 * kPolyWords)};
  add_small(ring(), secret.factor.data(), ternary);
  cpu_.ntt(ring_, {secret.factor.data()});
  cpu::PolyArithmetic::make_factors(ring_, {secret.factor.data()});

  const size_t start = message.size();
  message.resize(start + params_.query_bytes());
  write_keys(secret, ternary, &message[start]);
  write_selection(secret, row, &message[start + kKeyBytes]);
  return secret;
}

Secret<uint32_t> QueryGenerator::times_secret(const QuerySecret& secret, const uint32_t* polys,
                                              size_t count) const {
  Secret<uint32_t> products(polys, polys + (count * kPolyWords));
  Secret<uint32_t> factor = secret.factor;
  const Polys list = Polys::list(products.data(), count, kPolyWords);
  cpu_.multiply(ring_, list, list, {factor.data()}, Output::kAssign);
  cpu_.inverse_ntt(ring_, list);
  return products;
}

// Each key is w * s + e + gadget * T(s).
void QueryGenerator::write_keys(const QuerySecret& secret, const Secret<int8_t>& ternary,
                                uint8_t* to) const {
  Secret<uint32_t> keys = times_secret(secret, &public_[params_.blocks() * kPolyWords], 2);
  uint32_t* key = keys.data();
  for (const uint32_t exponent : {kRotation, kConjugation}) {
    const Secret<int8_t> moved = substituted(ternary, exponent);
    add_small(ring(), key, sample_errors(kDegree));
    add_terms(ring(), key, [&](uint32_t i, const Prime& prime) {
      return moved[i] * static_cast<int32_t>(prime.divisor.remainder(kGadget));
    });
    key += kPolyWords;
  }
  cpu::PolyArithmetic::pack(key_fields(1), {to, 0}, {keys.data(), 0});
}

// Each block is a * s + e, with the message's scale added at the wanted row.
void QueryGenerator::write_selection(const QuerySecret& secret, uint64_t row, uint8_t* to) const {
  Secret<uint32_t> words(kDegree);
  for (size_t block = 0; block < params_.blocks(); ++block) {
    Secret<uint32_t> poly = times_secret(secret, &public_[block * kPolyWords], 1);
    add_small(ring(), poly.data(), sample_errors(kDegree));
    // Every coefficient gets a masked scale, so no branch or address depends on the row.
    const auto wanted = static_cast<uint32_t>(row - (block * kDegree));
    add_terms(ring(), poly.data(), [wanted](uint32_t i, const Prime& prime) {
      const auto scale = static_cast<uint32_t>(prime.divisor.remainder(kMessageScale));
      return static_cast<int32_t>(equal_mask(i, wanted) & scale);
    });
    cpu_.switch_modulus(ring_, {words.data()}, {poly.data()}, params_.query_bits());
    const size_t count = std::min(kDegree, params_.rows() - (block * kDegree));
    cpu::PolyArithmetic::pack(BitFields::top(1, count, params_.query_bits()),
                              {to + (block * kDegree / 8 * params_.query_bits()), 0},
                              {words.data(), 0});
  }
}

void QueryGenerator::set_mask(ByteView preamble) {
  // The mask's coefficients are below both primes, so each residue is the field itself.
  const size_t groups = params_.columns() / kDegree;
  mask_.resize(groups * kPolyWords);
  for (size_t p = 0; p < kPrimes.size(); ++p) {
    cpu_.unpack({groups, kDegree, kMaskBits, 0}, {&mask_[p * kDegree], kPolyWords},
                {preamble.data(), mask_bytes(kDegree)});
  }
  cpu_.ntt(ring_, Polys::list(mask_.data(), groups, kPolyWords));
}

Secret<uint32_t> QueryGenerator::phases(const QuerySecret& secret, ByteView reply) const {
  Secret<uint32_t> words(params_.columns());
  cpu_.unpack(BitFields::top(1, words.size(), kReplyBits), {words.data(), 0}, {reply.data(), 0});
  for (size_t group = 0; group * kDegree < words.size(); ++group) {
    // The product is under 2^29, so the ring holds it exactly.
    const Secret<uint32_t> product = times_secret(secret, &mask_[group * kPolyWords], 1);
    for (size_t i = 0; i < kDegree; ++i) {
      const int64_t exact = ring_.pair.centred(product[i], product[kDegree + i]);
      words[(group * kDegree) + i] -= static_cast<uint32_t>(exact) << (32 - kMaskBits);
    }
  }
  return words;
}

Secret<uint8_t> QueryGenerator::decode(const QuerySecret& secret, ByteView reply) const {
  const Secret<uint32_t> words = phases(secret, reply);
  Secret<uint8_t> bytes(words.size());
  cpu::PolyArithmetic::pack(BitFields::top(1, words.size(), 8), {bytes.data(), 0},
                            {words.data(), 0});
  return bytes;
}

}  // namespace blindfetch::lwe
