#include "crypto/damgard_jurik/comb.h"

#include <algorithm>
#include <bit>

namespace blindfetch::damgard_jurik {

Comb::Comb(const Integer& modulus, const CombPlan& plan, Poll poll)
    : ring_(modulus),
      plan_(plan),
      poll_(std::move(poll)),
      tables_(std::make_unique_for_overwrite<mp_limb_t[]>(plan.entries() * ring_.size())) {}

size_t Comb::members(size_t table) const {
  return std::min(plan_.group, (plan_.bases * plan_.segments) - (table * plan_.group));
}

void Comb::set_base(size_t index, const Integer& base) {
  Limbs power = ring_.enter(base);
  Limbs scratch = ring_.make_scratch();
  for (size_t segment = 0; segment < plan_.segments; ++segment) {
    for (size_t bit = 0; segment > 0 && bit < plan_.segment_bits(); ++bit) {
      poll_();
      ring_.multiply(power.data(), power.data(), power.data(), scratch);
    }
    const size_t member = (index * plan_.segments) + segment;
    std::ranges::copy(
        power, &tables_[entry_start(member / plan_.group, size_t{1} << (member % plan_.group))]);
  }
}

void Comb::fill_table(size_t table) {
  Limbs scratch = ring_.make_scratch();
  for (size_t subset = 1; subset < size_t{1} << members(table); ++subset) {
    const size_t top = std::bit_floor(subset);
    if (subset == top) continue;
    poll_();
    ring_.multiply(&tables_[entry_start(table, subset)], &tables_[entry_start(table, top)],
                   &tables_[entry_start(table, subset - top)], scratch);
  }
}

Integer Comb::raise(std::span<const Integer> exponents) const {
  const size_t bits = plan_.segment_bits();
  const size_t tables = plan_.tables();
  // For each bit of a segment and each table, the members that have that bit set.
  std::vector<uint16_t> subsets(bits * tables);
  for (size_t member = 0; member < plan_.bases * plan_.segments; ++member) {
    const mpz_srcptr exponent = exponents[member / plan_.segments].get_mpz_t();
    const mp_limb_t* limbs = mpz_limbs_read(exponent);
    const size_t begin = member % plan_.segments * bits;
    const size_t end = std::min(begin + bits, 64 * mpz_size(exponent));
    const size_t place = member % plan_.group;
    for (size_t bit = begin, at = member / plan_.group; bit < end; ++bit, at += tables) {
      subsets[at] |= static_cast<uint16_t>(((limbs[bit / 64] >> (bit % 64)) & 1U) << place);
    }
  }
  Limbs result;
  Limbs scratch = ring_.make_scratch();
  for (size_t bit = bits; bit-- > 0;) {
    poll_();
    if (!result.empty()) ring_.multiply(result.data(), result.data(), result.data(), scratch);
    for (size_t table = 0; table < tables; ++table) {
      const size_t subset = subsets[(bit * tables) + table];
      if (subset == 0) continue;
      const mp_limb_t* entry = &tables_[entry_start(table, subset)];
      if (result.empty()) {
        result.assign(entry, entry + ring_.size());
      } else {
        ring_.multiply(result.data(), result.data(), entry, scratch);
      }
    }
  }
  return result.empty() ? Integer(1) : ring_.leave(result.data());
}

}  // namespace blindfetch::damgard_jurik
