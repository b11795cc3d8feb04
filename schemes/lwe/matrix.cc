#include "schemes/lwe/matrix.h"

#include <algorithm>
#include <utility>

namespace blindfetch::lwe {
namespace {

// Returns whether the busiest device would have at most a sixth more than its share.
bool is_balanced(uint64_t stripes, uint64_t devices) {
  return 6 * round_up(stripes, devices) <= 7 * stripes;
}

}  // namespace

SlotView Matrix::slot_view() const {
  const uint64_t columns = params.bucket_columns();
  return {params.run_bytes(), params.shape().overlap > 0 ? columns : params.run_bytes(),
          params.rows(), columns};
}

std::vector<BucketPiece> Matrix::pieces_of(const Stripe& range) const {
  const uint64_t width = params.bucket_columns();
  const uint64_t end = std::min(range.first_column + range.columns, buckets.size() * width);
  std::vector<BucketPiece> pieces;
  for (uint64_t at = range.first_column; at < end; at += pieces.back().columns.columns) {
    pieces.push_back({at / width,
                      {at % width, std::min(width - (at % width), end - at)},
                      at - range.first_column});
  }
  return pieces;
}

Striping::Striping(const Params& params, uint64_t widest, size_t devices) {
  if (params.shape().levels == 0) {
    stripes = cut_stripes(params.columns(), kDegree, widest, devices);
    return;
  }
  const Levels levels = params.levels();
  const auto columns = [&] { return levels.groups_after(gathered_levels) * kDegree; };
  stripes = {{0, columns()}};
  while (gathered_levels < params.shape().levels &&
         (!is_balanced(stripes.size(), devices) || columns() * devices > widest)) {
    const uint64_t shift = levels.shift(gathered_levels++) * kDegree;
    for (const Stripe& whole : std::exchange(stripes, {})) {
      stripes.insert(stripes.end(),
                     {{whole.first_column, columns()}, {whole.first_column + shift, columns()}});
    }
  }
}

std::vector<uint64_t> Striping::own_columns(uint64_t columns) const {
  std::vector<uint64_t> own;
  for (size_t i = 0; i < stripes.size() && stripes[i].first_column < columns; ++i) {
    const uint64_t next = i + 1 < stripes.size() ? stripes[i + 1].first_column : columns;
    own.push_back(std::min(next, columns) - stripes[i].first_column);
  }
  return own;
}

}  // namespace blindfetch::lwe
