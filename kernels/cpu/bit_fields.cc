#include "kernels/cpu/bit_fields.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/bytes.h"
#include "kernels/elementwise.h"

namespace blindfetch::cpu {
namespace {

using elementwise::kFieldsInGroup;

// Each width has its own loop, in which every shift and offset is a constant. It writes up to
// eight bytes past its groups.
template <uint32_t Bits>
void pack_groups(uint8_t* to, const uint32_t* from, size_t groups, uint32_t shift) {
  const uint64_t half = (uint64_t{1} << shift) / 2;
  for (; groups > 0; --groups, from += kFieldsInGroup, to += Bits) {
    uint64_t words[5] = {};
#pragma GCC unroll 8
    for (uint32_t i = 0; i < kFieldsInGroup; ++i) {
      const uint64_t field = ((from[i] + half) >> shift) & ((uint64_t{1} << Bits) - 1);
      const uint32_t offset = i * Bits % 64;
      words[i * Bits / 64] |= field << offset;
      if (offset + Bits > 64) words[(i * Bits / 64) + 1] |= field >> (64 - offset);
    }
#pragma GCC unroll 4
    for (uint32_t i = 0; i < (Bits + 7) / 8; ++i) store_le(to + (8 * i), words[i]);
  }
}

constexpr auto kPackers = []<uint32_t... Below>(std::integer_sequence<uint32_t, Below...>) {
  return std::array{pack_groups<Below + 1>...};
}(std::make_integer_sequence<uint32_t, 32>());

// Returns how many groups end at least `margin` bytes before the row does.
size_t groups_before(const BitFields& fields, size_t margin) {
  return (std::max(fields.row_bytes(), margin) - margin) / fields.bits;
}

template <class Step>
void finish_row(const Step& step, size_t group) {
  for (; group * kFieldsInGroup < step.fields.count; ++group) step(0, group);
}

}  // namespace

void pack_row(const BitFields& fields, uint8_t* to, const uint32_t* from) {
  const size_t groups = groups_before(fields, sizeof(uint64_t));
  kPackers[fields.bits - 1](to, from, groups, fields.shift);
  finish_row(elementwise::Pack{fields, {to, 0}, {from, 0}}, groups);
}

void unpack_row(const PolyKernels& isa, const BitFields& fields, uint32_t* to,
                const uint8_t* from) {
  const size_t groups = groups_before(fields, kLineWords * sizeof(uint32_t)) / 2 * 2;
  isa.unpack(to, from, groups * kFieldsInGroup, {fields.bits, fields.shift, fields.modulus});
  finish_row(elementwise::Unpack{fields, {to, 0}, {from, 0}}, groups);
}

}  // namespace blindfetch::cpu
