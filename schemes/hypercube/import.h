// The first dimension's matrix: a row for each of its selections, and for each group of elements, a
// column for each plaintext of a stripe.
#pragma once

#include <functional>

#include "host/slot_matrix.h"
#include "kernels/buffer.h"
#include "schemes/hypercube/params.h"

namespace blindfetch::hypercube {

// A stripe's columns are plaintexts of an element.
std::vector<Stripe> cut_stripes(const Params& params, uint64_t output_bytes);

// Brings that matrix from the file to a device, as packed plaintexts, a tile at a time.
class TileReader {
 public:
  using Visit = std::function<void(size_t first_row, size_t first_column, const Plaintexts& tile)>;

  TileReader(Device& device, const Database& database, const Params& params);

  // The tiles of any one column come in order of rows.
  void for_each_tile(const Stripe& stripe, const Visit& visit);

 private:
  Device& device_;
  const Database& database_;
  const Params& params_;
  size_t most_plaintexts_;
  Bytes read_;
  Buffer<uint8_t> staged_;
};

}  // namespace blindfetch::hypercube
