// The shape of one database under `lwe`, and the sizes of its messages.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "proto/manifest.h"
#include "proto/sha256.h"
#include "schemes/api/work.h"
#include "schemes/lwe/constants.h"
#include "schemes/lwe/levels.h"

namespace blindfetch::lwe {

// What a server chooses. LweParameters explains the members.
struct Shape {
  bool operator==(const Shape&) const = default;

  uint64_t columns;
  uint64_t overlap = 0;
  uint32_t levels = 0;
  uint32_t query_bits = 0;  // zero for the fewest that meet the failure bound
};

// One database as a matrix of bytes, of which a query fetches one row, or with levels a window of
// that row. For a batch code, the matrix is that of each bucket side by side, and a query fetches
// one row of each.
class Params {
 public:
  // Reads the parameters of an offer. Throws kVerification unless they are secure and decode
  // correctly. For a batch code, `manifest` is that of each of the `buckets`.
  static Params parse(const v1::Manifest& manifest, std::string_view parameters,
                      uint64_t buckets = 1);

  // Returns the overlap with which every look-up lies within one row of `columns`. It is zero if
  // they do already, or if a slot is longer than a row.
  static uint64_t overlap_for(const v1::Manifest& manifest, uint64_t columns);

  // Derives the rest from a shape that `parse` would accept.
  Params(const v1::Manifest& manifest, const Shape& shape, uint64_t buckets = 1);

  // Returns the bytes that `parse` reads.
  std::string serialize() const;

  const Shape& shape() const { return shape_; }

  // Returns the shape with no levels and no overlap, which is that of revision 1. It has the same
  // seed, and its matrix is the first columns of this one.
  Shape plain_shape() const { return {shape_.columns, 0, 0, shape_.query_bits}; }

  // Returns the seed of the public polynomials: a hash of the database's version and the plain
  // shape.
  Digest seed() const;

  // These return the number of buckets, and the rows, columns and blocks of kDegree rows in each.
  uint64_t buckets() const { return buckets_; }
  uint64_t rows() const { return rows_; }
  uint64_t bucket_columns() const { return shape_.columns + shape_.overlap; }
  uint64_t blocks() const { return divide_up(rows_, kDegree); }

  // These return the groups and the columns of the whole matrix, and the bytes that it takes with
  // its packing rows.
  uint64_t groups() const { return divide_up(buckets_ * bucket_columns(), kDegree); }
  uint64_t columns() const { return groups() * kDegree; }
  uint64_t resident_bytes() const;

  // These return the bytes of a run, and the rows that it takes. A run is as many whole slots as
  // fit in a row without its overlap, or one slot if it is longer than that. Each starts a new row.
  uint64_t run_bytes() const { return run_bytes_; }
  uint64_t rows_per_run() const { return divide_up(run_bytes_, shape_.columns); }

  // Returns how many consecutive rows a look-up asks for, wherever its slots lie.
  uint64_t rows_per_lookup() const { return rows_per_lookup_; }

  // Returns how levels narrow a row, and how many groups a reply then has.
  Levels levels() const { return {groups(), span_}; }
  uint64_t reply_groups() const { return levels().groups_after(shape_.levels); }

  // A query is its keys, a selection word for each row of each bucket, and its levels. These return
  // the sizes of the first, of one bucket's words, and of the whole.
  size_t key_bytes() const { return shape_.levels > 0 ? kRoundedKeyBytes : kKeyBytes; }
  size_t selection_bytes() const { return selection_fields(1, 1).row_bytes(); }
  size_t query_bytes() const {
    return key_bytes() + (buckets_ * selection_bytes()) + (shape_.levels * kLevelBytes);
  }

  // Returns how the selection words of some consecutive buckets are packed, for this many queries.
  BitFields selection_fields(size_t queries, size_t buckets) const {
    return BitFields::top(queries, buckets * rows_, shape_.query_bits);
  }

  // These return the bytes of the reply to one query, and of a stream's preamble, which may be
  // none.
  size_t reply_bytes() const;
  size_t preamble_bytes() const { return shape_.levels > 0 ? 0 : mask_bytes(columns()); }

  // Returns how many queries this many look-ups take. With buckets, there is a look-up for each.
  uint64_t queries_for(uint64_t lookups) const {
    return divide_up(lookups * rows_per_lookup_, buckets_);
  }

  // Returns the most queries that travel in one message, and so share a scan.
  size_t queries_per_message() const;

  // Returns how many messages a client may have unanswered.
  size_t window() const;

  // Returns what SchemeClient::estimate does.
  Estimate estimate(size_t lookups) const;

 private:
  std::string version_;
  Shape shape_;
  uint64_t buckets_;
  uint64_t run_bytes_;
  uint64_t rows_;
  uint64_t rows_per_lookup_;
  uint64_t span_;  // the most groups of a row that a look-up touches
};

// These return the uniform polynomials that both sides derive from the seed, in NTT form and
// `stride` words apart: one for each block of a bucket's rows; the rotation key's and the
// conjugation key's; and the two of each level.
std::vector<uint32_t> row_polynomials(const Params& params, uint64_t bucket, size_t stride);
std::vector<uint32_t> key_polynomials(const Params& params, size_t stride);
std::vector<uint32_t> level_polynomials(const Params& params, size_t stride);

}  // namespace blindfetch::lwe
