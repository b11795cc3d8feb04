// Where the columns of the `lwe` matrix come from, and how they are divided among devices.
#pragma once

#include <memory>
#include <vector>

#include "host/storage/slot_matrix.h"
#include "schemes/lwe/params.h"

namespace blindfetch::lwe {

// The columns of one bucket that lie within a range of the matrix's.
struct BucketPiece {
  uint64_t bucket;
  Stripe columns;   // among the bucket's own
  uint64_t offset;  // of the first of them, within the range
};

// The data of the matrix: one database, or the buckets of a batch code side by side.
struct Matrix {
  // Returns how a bucket's slots are laid out as rows.
  SlotView slot_view() const;

  // Returns the pieces within a range of columns, in order. Any columns after them are zeros.
  std::vector<BucketPiece> pieces_of(const Stripe& range) const;

  Params params;
  std::vector<std::shared_ptr<const Database>> buckets;
};

// The stripes of a matrix, in the order of their first columns.
//
// With levels, a stripe is the groups that one path through the first `gathered_levels` leaves, so
// neighbours overlap. Each runs the later levels by itself, and those first ones are run last, over
// the stripes' windows. A window passes through every level either way, and has the same noise.
struct Striping {
  // Cuts a matrix for this many devices, so that one stripe from each adds up to at most `widest`
  // columns, as far as its levels allow.
  Striping(const Params& params, uint64_t widest, size_t devices);

  // Returns how many of each stripe's first columns make up a row of `columns`, leaving out the
  // stripes that have none.
  std::vector<uint64_t> own_columns(uint64_t columns) const;

  std::vector<Stripe> stripes;
  size_t gathered_levels = 0;
};

}  // namespace blindfetch::lwe
