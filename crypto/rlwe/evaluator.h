// The server's side of the RLWE layer: ciphertexts on a device.
//
// A grid of ciphertexts is a grid of polynomials whose rows alternate between masks and bodies.
// Each pair of rows belongs to one client.
#pragma once

#include "crypto/rlwe/params.h"
#include "kernels/buffer.h"
#include "kernels/transfers.h"

namespace blindfetch::rlwe {

// Returns the rows of a grid's masks (half 0) or of its bodies (half 1).
inline Polys half_of(const Polys& ciphertexts, size_t half) {
  return {ciphertexts.at(half, 0), ciphertexts.rows / 2, ciphertexts.columns,
          2 * ciphertexts.row_stride, ciphertexts.column_stride};
}

// Returns the two rows of a grid that belong to one client.
inline Polys client_rows(const Polys& ciphertexts, size_t client) {
  return {ciphertexts.at(2 * client, 0), 2, ciphertexts.columns, ciphertexts.row_stride,
          ciphertexts.column_stride};
}

// Returns one column with a stride of zero, so that it serves as the factor for every column of
// another grid.
inline Polys repeated_column(const Polys& polys, size_t column) {
  return {polys.at(0, column), polys.rows, 1, polys.row_stride, 0};
}

// Returns the words that a polynomial takes in a grid. That is more than its size, to spread the
// polynomials over the cache's sets.
inline size_t spaced(size_t poly_words) { return poly_words + 16; }

// Lays out grids of ciphertexts on a device, and converts them from and to the forms in which they
// travel (see params.h).
class Evaluator {
 public:
  // Copies the tables of the chain's ring to `device`, which must outlive the evaluator. So must
  // `transfers`, through which `load` uploads if it is given.
  Evaluator(Device& device, const ModulusChain& chain, Transfers* transfers = nullptr);

  // These return the chain, and the device's view of its ring.
  const ModulusChain& chain() const { return chain_; }
  const RingView& ring() const { return ring_.view(); }

  // Returns the words that one client's two rows take, with this many columns.
  size_t client_words(size_t columns) const;

  // Returns the grid at `data`, in which the clients' rows follow each other.
  Polys grid(uint32_t* data, size_t clients, size_t columns) const;

  // Returns a grid in `buffer`, which grows to hold it and then loses its contents.
  Polys reserve(Buffer<uint32_t>& buffer, size_t clients, size_t columns) const;

  // Fills one client's two rows, in NTT form, from a seeded ciphertext for each column. Any bytes
  // of the right length give valid ciphertexts. They must stay valid until the device has
  // done this work.
  void load(const Polys& to, ByteView seeded);

  // Writes each of one client's ciphertexts to a row of `to`, on the device, in compact form. It
  // leaves garbage in `from`.
  void compact(const Polys& from, Precision precision, Rows<uint8_t> to);

 private:
  Device& device_;
  Transfers* transfers_;
  ModulusChain chain_;
  DeviceRing ring_;
  Buffer<uint8_t> staged_;
};

}  // namespace blindfetch::rlwe
