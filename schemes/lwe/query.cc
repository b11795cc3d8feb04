#include "schemes/lwe/query.h"

#include <algorithm>

#include "crypto/rlwe/small_polys.h"

namespace blindfetch::lwe {
namespace {

// Writes a polynomial's coefficients, and returns where they end.
uint8_t* write_rounded(const Secret<uint32_t>& poly, RoundedFormat format, uint8_t* to) {
  const PrimePair pair = ring().view().pair;
  const uint64_t unit = uint64_t{1} << format.dropped_bits();
  Secret<uint32_t> parts(2 * kDegree);
  for (size_t i = 0; i < kDegree; ++i) {
    const uint64_t rounded = (pair.compose(poly[i], poly[kDegree + i]) + (unit / 2)) & (0 - unit);
    parts[i] = static_cast<uint32_t>(rounded >> kResidueBits);
    parts[kDegree + i] = static_cast<uint32_t>(rounded) & ((1U << kResidueBits) - 1);
  }
  cpu::PolyArithmetic::pack(RoundedFormat::high(1), {to, 0}, {parts.data(), 0});
  cpu::PolyArithmetic::pack(format.low(1), {to + RoundedFormat::high_bytes(), 0},
                            {&parts[kDegree], 0});
  return to + format.bytes();
}

}  // namespace

QueryGenerator::QueryGenerator(const Params& params)
    : params_(params),
      first_rows_(row_polynomials(params, 0, kPolyWords)),
      keys_(key_polynomials(params, kPolyWords)),
      levels_(level_polynomials(params, kPolyWords)) {}

QuerySecret QueryGenerator::ask(std::span<const uint64_t> rows, uint32_t path,
                                Bytes& message) const {
  const Secret<int8_t> ternary = sample_ternary(kDegree);
  QuerySecret secret{Secret<uint32_t>(kFactorWords)};
  add_small(ring(), secret.factor.data(), ternary);
  cpu_.ntt(ring_, {secret.factor.data()});
  cpu::PolyArithmetic::make_factors(ring_, {secret.factor.data()});

  message.resize(message.size() + params_.query_bytes());
  uint8_t* to = &message[message.size() - params_.query_bytes()];
  write_keys(secret, ternary, to);
  to += params_.key_bytes();
  write_selection(secret, first_rows_.data(), rows[0], to);
  for (uint64_t bucket = 1; bucket < params_.buckets(); ++bucket) {
    write_selection(secret, row_polynomials(params_, bucket, kPolyWords).data(), rows[bucket],
                    to + (bucket * params_.selection_bytes()));
  }
  write_levels(secret, ternary, path, to + (params_.buckets() * params_.selection_bytes()));
  return secret;
}

Secret<uint32_t> QueryGenerator::times_secret(const QuerySecret& secret,
                                              const uint32_t* poly) const {
  Secret<uint32_t> product(poly, poly + kPolyWords);
  // Views of polynomials are not const, even where a call only reads them.
  cpu_.multiply(ring_, {product.data()}, {product.data()},
                {const_cast<uint32_t*>(secret.factor.data())}, Output::kAssign);
  cpu_.inverse_ntt(ring_, {product.data()});
  return product;
}

Secret<uint32_t> QueryGenerator::encrypt(const QuerySecret& secret, const uint32_t* poly,
                                         uint64_t scale, const Secret<int8_t>& terms) const {
  Secret<uint32_t> body = times_secret(secret, poly);
  add_small(ring(), body.data(), sample_errors(kDegree));
  add_terms(ring(), body.data(), [scale, data = terms.data()](uint32_t i, const Prime& prime) {
    return data[i] * static_cast<int32_t>(prime.divisor.remainder(scale));
  });
  return body;
}

// Each key is w * s + e + gadget * T(s).
void QueryGenerator::write_keys(const QuerySecret& secret, const Secret<int8_t>& ternary,
                                uint8_t* to) const {
  for (size_t i = 0; i < 2; ++i) {
    const Secret<uint32_t> key = encrypt(secret, &keys_[i * kPolyWords], kGadget,
                                         substituted(ternary, i == 0 ? kRotation : kConjugation));
    if (params_.shape().levels > 0) {
      to = write_rounded(key, kRoundedKeys.at(i), to);
    } else {
      cpu::PolyArithmetic::pack({1, kPolyWords, kResidueBits, 0}, {to + (i * kKeyBytes / 2), 0},
                                {key.data(), 0});
    }
  }
}

// Each block is a * s + e, with the message's scale added at the wanted row.
void QueryGenerator::write_selection(const QuerySecret& secret, const uint32_t* polys, uint64_t row,
                                     uint8_t* to) const {
  const uint32_t bits = params_.shape().query_bits;
  Secret<int8_t> unit(kDegree);
  Secret<uint32_t> words(kDegree);
  for (size_t block = 0; block < params_.blocks(); ++block) {
    // Every coefficient is written, so no branch or address depends on the row.
    const auto wanted = static_cast<uint32_t>(row - (block * kDegree));
    for (uint32_t i = 0; i < kDegree; ++i)
      unit[i] = static_cast<int8_t>(equal_mask(i, wanted) & 1U);
    Secret<uint32_t> poly = encrypt(secret, polys + (block * kPolyWords), kMessageScale, unit);
    cpu_.switch_modulus(ring_, {words.data()}, {poly.data()}, bits);
    const size_t count = std::min(kDegree, params_.rows() - (block * kDegree));
    cpu::PolyArithmetic::pack(BitFields::top(1, count, bits),
                              {to + (block * kDegree / 8 * bits), 0}, {words.data(), 0});
  }
}

// A level's keys are u * s + e - bit * s * Q / mask_base, and v * s + e + bit * Q / body_base.
void QueryGenerator::write_levels(const QuerySecret& secret, const Secret<int8_t>& ternary,
                                  uint32_t path, uint8_t* to) const {
  Secret<int8_t> terms(kDegree);
  for (size_t level = 0; level < params_.shape().levels; ++level) {
    const auto bit = static_cast<int8_t>((path >> level) & 1U);
    const uint32_t* polys = &levels_[2 * level * kPolyWords];
    for (size_t i = 0; i < kDegree; ++i) terms[i] = static_cast<int8_t>(-bit * ternary[i]);
    to = write_rounded(encrypt(secret, polys, kModulus / mask_base(level), terms), kLevelKeys[0],
                       to);
    std::ranges::fill(terms, 0);
    terms[0] = bit;
    to = write_rounded(encrypt(secret, polys + kPolyWords, kModulus / kBodyBase, terms),
                       kLevelKeys[1], to);
  }
}

// A mask's coefficients are below both primes, so each residue is the field itself.
std::vector<uint32_t> QueryGenerator::read_masks(Rows<const uint8_t> packed, size_t groups) const {
  std::vector<uint32_t> masks(groups * kPolyWords);
  for (size_t p = 0; p < kPrimes.size(); ++p) {
    cpu_.unpack({groups, kDegree, kMaskBits, 0}, {&masks[p * kDegree], kPolyWords}, packed);
  }
  cpu_.ntt(ring_, Polys::list(masks.data(), groups, kPolyWords));
  return masks;
}

void QueryGenerator::set_masks(ByteView preamble) {
  masks_ = read_masks({preamble.data(), mask_bytes(kDegree)}, params_.groups());
}

Secret<uint32_t> QueryGenerator::phases(const QuerySecret& secret, ByteView reply) const {
  const size_t groups = params_.reply_groups();
  const uint32_t* masks = masks_.data();
  Rows<const uint8_t> bodies{reply.data(), body_bytes(kDegree)};
  std::vector<uint32_t> own_masks;
  if (params_.shape().levels > 0) {
    own_masks = read_masks({reply.data(), kGroupReplyBytes}, groups);
    masks = own_masks.data();
    bodies = {&reply[mask_bytes(kDegree)], kGroupReplyBytes};
  }
  Secret<uint32_t> words(groups * kDegree);
  cpu_.unpack(BitFields::top(groups, kDegree, kReplyBits), {words.data(), kDegree}, bodies);
  for (size_t group = 0; group < groups; ++group) {
    // The product is under 2^29, so the ring holds it exactly.
    const Secret<uint32_t> product = times_secret(secret, masks + (group * kPolyWords));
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
