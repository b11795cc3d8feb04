// The XOR product's inner loops, written once for any width of vector.
#pragma once

#include "kernels/cpu/isa_kernels.h"

namespace blindfetch::cpu {

// The loops use only `Simd::Words`, the compiler's own vector of unsigned words.
template <class Simd>
class VectorXor {
 public:
  // Implements IsaKernels::xor_rows. It takes several rows at once, so that the sum is seldom
  // stored and the memory has several streams.
  static void add_rows(uint8_t* sum, const uint8_t* const* rows, size_t count, size_t columns) {
    size_t done = 0;
    for (; done + kRowsAtOnce <= count; done += kRowsAtOnce) {
      add_some<kRowsAtOnce>(sum, rows + done, columns);
    }
    for (; done < count; ++done) add_some<1>(sum, rows + done, columns);
  }

  // Implements IsaKernels::xor_strip, by the method of the Four Russians.
  static void add_strip(const XorStrip& strip) {
    if (strip.columns == kXorColumns) {
      four_russians<kXorColumns / sizeof(Words)>(strip);
    } else {
      four_russians<kXorColumns / 2 / sizeof(Words)>(strip);
    }
  }

 private:
  using Words = Simd::Words;
  static constexpr size_t kLine = 64;
  static constexpr size_t kRowsAtOnce = 4;
  static constexpr size_t kLeadBytes = 1024;
  static constexpr size_t kNarrowRowsAhead = kXorRowsAhead - kRowsAtOnce;
  static constexpr size_t kTables = kXorRowUnit / 4;

  static Words load(const uint8_t* from) {
    Words words;
    __builtin_memcpy(&words, from, sizeof words);
    return words;
  }
  static void store(uint8_t* to, Words words) { __builtin_memcpy(to, &words, sizeof words); }

  // The processor cannot guess where a row starts, so prefetching runs on from the end of each row
  // into the row that will be read after it, or if rows are narrow into a later one.
  template <size_t Count>
  static void add_some(uint8_t* sum, const uint8_t* const* rows, size_t columns) {
    const size_t lead = columns < kLeadBytes ? columns : kLeadBytes;
    add_lines<Count>(sum, rows, 0, columns - lead, rows, lead);
    add_lines<Count>(sum, rows, columns - lead, lead,
                     rows + (columns < kLeadBytes ? kNarrowRowsAhead : Count), 0);
  }

  // Adds `size` bytes from `start`, and prefetches as many of the `wanted` rows from
  // `wanted_start`.
  template <size_t Count>
  static void add_lines(uint8_t* sum, const uint8_t* const* rows, size_t start, size_t size,
                        const uint8_t* const* wanted, size_t wanted_start) {
    const uint8_t* from[Count];
    const uint8_t* next[Count];
    for (size_t i = 0; i < Count; ++i) {
      from[i] = rows[i] + start;
      next[i] = wanted[i] + wanted_start;
    }
    sum += start;
    for (size_t line = 0; line < size; line += kLine) {
#pragma GCC unroll 8
      for (size_t i = 0; i < Count; ++i) __builtin_prefetch(next[i] + line);
#pragma GCC unroll 4
      for (size_t part = 0; part < kLine; part += sizeof(Words)) {
        Words total = load(sum + line + part);
#pragma GCC unroll 8
        for (size_t i = 0; i < Count; ++i) total ^= load(from[i] + line + part);
        store(sum + line + part, total);
      }
    }
  }

  template <size_t Bytes>
  static void prefetch(const uint8_t* from) {
    for (size_t at = 0; at < Bytes; at += kLine) __builtin_prefetch(from + at, 0, 2);
  }

  static const uint8_t* row_or_last(const XorStrip& strip, size_t row) {
    return strip.matrix + ((row < strip.rows ? row : strip.rows - 1) * strip.stride);
  }

  // Entry e is the sum of those of four rows that its bits select.
  template <size_t Vectors>
  static void fill_table(Words (&table)[Vectors][16], const XorStrip& strip, size_t top) {
    for (size_t v = 0; v < Vectors; ++v) {
      Words rows[4];
#pragma GCC unroll 4
      for (size_t i = 0; i < 4; ++i)
        rows[i] = load(row_or_last(strip, top + i) + (v * sizeof(Words)));
      const Words low[4]{Words{}, rows[0], rows[1], rows[0] ^ rows[1]};
      const Words high[4]{Words{}, rows[2], rows[3], rows[2] ^ rows[3]};
#pragma GCC unroll 16
      for (size_t e = 0; e < 16; ++e) table[v][e] = low[e % 4] ^ high[e / 4];
    }
  }

  // The tables of 32 rows fill half the first-level cache. Wider ones would save look-ups, and
  // lose as much by visiting the sums more often.
  template <size_t Vectors>
  static void four_russians(const XorStrip strip) {
    constexpr size_t kBytes = Vectors * sizeof(Words);
    Words tables[kTables][Vectors][16];
    __builtin_memset(strip.scratch, 0, strip.batch * kBytes);
    for (size_t top = 0; top < strip.rows; top += kXorRowUnit) {
      for (size_t t = 0; t < kTables; ++t) fill_table(tables[t], strip, top + (4 * t));
      const uint8_t* bits = strip.bits + (top / 8 * strip.bits_stride);
      for (size_t query = 0; query < strip.batch; ++query) {
        if (query < kXorRowUnit) prefetch<kBytes>(row_or_last(strip, top + kXorRowUnit + query));
        uint8_t* held = strip.scratch + (query * kBytes);
        Words sums[Vectors];
#pragma GCC unroll 8
        for (size_t v = 0; v < Vectors; ++v) sums[v] = load(held + (v * sizeof(Words)));
#pragma GCC unroll 4
        for (size_t t = 0; t < kTables; t += 2) {
          const size_t byte = bits[(t / 2 * strip.bits_stride) + query];
          // As offsets in bytes, these cost a mask and the processor's own scaling of an address.
          const auto* all = reinterpret_cast<const uint8_t*>(tables[t]);
          const size_t low = ((byte << 4U) & 0xF0U) * (sizeof(Words) / 16);
          const size_t high = (byte & 0xF0U) * (sizeof(Words) / 16);
#pragma GCC unroll 8
          for (size_t v = 0; v < Vectors; ++v)
            sums[v] ^= load(all + low + (v * 16 * sizeof(Words))) ^
                       load(all + high + ((Vectors + v) * 16 * sizeof(Words)));
        }
#pragma GCC unroll 8
        for (size_t v = 0; v < Vectors; ++v) store(held + (v * sizeof(Words)), sums[v]);
      }
    }
    for (size_t query = 0; query < strip.batch; ++query) {
      uint8_t* to = strip.sums + (query * strip.sums_stride);
      const uint8_t* held = strip.scratch + (query * kBytes);
      if (query + 16 < strip.batch) prefetch<kBytes>(to + (16 * strip.sums_stride));
      for (size_t at = 0; at < kBytes; at += sizeof(Words))
        store(to + at, load(to + at) ^ load(held + at));
    }
  }
};

}  // namespace blindfetch::cpu
