// The server's side of the RLWE layer: ciphertexts on a device.
//
// A grid of ciphertexts is a grid of polynomials whose rows alternate between masks and bodies.
// Each pair of rows belongs to one client.
#pragma once

#include "kernels/buffer.h"
#include "schemes/crypto/rlwe.h"

namespace blindfetch::rlwe {

// The rows of masks (half 0) or of bodies (half 1).
inline Polys half_of(const Polys& ciphertexts, size_t half) {
  return {ciphertexts.at(half, 0), ciphertexts.rows / 2, ciphertexts.columns,
          2 * ciphertexts.row_stride, ciphertexts.column_stride};
}

inline Polys client_rows(const Polys& ciphertexts, size_t client) {
  return {ciphertexts.at(2 * client, 0), 2, ciphertexts.columns, ciphertexts.row_stride,
          ciphertexts.column_stride};
}

class Evaluator {
 public:
  Evaluator(Device& device, const Suite& suite);

  const RingView& ring() const { return ring_.view(); }

  // The words of one client's rows, and a grid of clients that follow each other from `data`.
  size_t client_words(size_t columns) const;
  Polys grid(uint32_t* data, size_t clients, size_t columns) const;
  // A grid in `buffer`, which grows to hold it.
  Polys reserve(Buffer<uint32_t>& buffer, size_t clients, size_t columns) const;

  // Fills one client's rows from seeded ciphertexts. Any bytes will do.
  void load(const Polys& to, ByteView seeded);

  // Writes one client's ciphertexts in compact form, and leaves garbage in their place.
  void compact(const Polys& from, Precision precision, Rows<uint8_t> to);

 private:
  Device& device_;
  Suite suite_;
  DeviceRing ring_;
  Buffer<uint8_t> staged_;
};

// Applies X -> X^k to ciphertexts and switches them back to their own secret.
class Substituter {
 public:
  // Every client has a key for each of `exponents`. A call takes at most `most_columns` columns.
  Substituter(Device& device, const Suite& suite, const RingView& ring,
              const std::vector<uint32_t>& exponents, size_t most_columns);

  size_t key_words() const { return count_ * one_key_words(); }
  // The working memory of `apply`, for each ciphertext.
  static size_t scratch_bytes(const Suite& suite);

  // Each client's keys, end to end. They replace those of the last batch.
  void load_keys(std::span<const ByteView> clients);

  // `which` counts the exponents.
  void apply(size_t which, const Polys& to, const Polys& from);

 private:
  size_t factor_words() const { return 2 * key_ring_.view().poly_words(); }
  size_t one_key_words() const { return suite_.primes.size() * 2 * factor_words(); }

  Device& device_;
  Suite suite_;
  RingView ring_;
  DeviceRing key_ring_;
  DeviceRing special_ring_;
  size_t count_;
  size_t most_columns_;
  Buffer<uint32_t> exponents_;  // each one `most_columns` times
  Buffer<uint32_t> divisors_;   // factors: 1 / special prime, and its negative
  Buffer<uint8_t> staged_;
  Buffer<uint32_t> keys_;
  Buffer<uint32_t> digits_;
  Buffer<uint32_t> sums_;
};

}  // namespace blindfetch::rlwe
