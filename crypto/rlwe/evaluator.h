// The server's side of the RLWE layer: ciphertexts on a device.
//
// A grid of ciphertexts is a grid of polynomials whose rows alternate between masks and bodies.
// Each pair of rows belongs to one client.
#pragma once

#include "crypto/rlwe/params.h"
#include "kernels/buffer.h"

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

// One column as a factor for all the columns of another grid.
inline Polys repeated_column(const Polys& polys, size_t column) {
  return {polys.at(0, column), polys.rows, 1, polys.row_stride, 0};
}

// The words that a polynomial takes in a grid: more than its size, to spread over the cache's sets.
inline size_t spaced(size_t poly_words) { return poly_words + 16; }

class Evaluator {
 public:
  Evaluator(Device& device, const ModulusChain& chain);

  const ModulusChain& chain() const { return chain_; }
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
  ModulusChain chain_;
  DeviceRing ring_;
  Buffer<uint8_t> staged_;
};

}  // namespace blindfetch::rlwe
