#include "schemes/hypercube/import.h"

#include <algorithm>

namespace blindfetch::hypercube {
namespace {

// The first dimension's sums for one query and stripe, unless a single plaintext needs more.
constexpr uint64_t kMostSumBytes = 64 * kMiB;
constexpr size_t kTileRows = 64;

}  // namespace

std::vector<Stripe> cut_stripes(const Params& params, uint64_t output_bytes) {
  const uint64_t sum_bytes = params.groups(0) * 2 * params.suite().poly_words() * sizeof(uint32_t);
  const uint64_t widest = std::max<uint64_t>(
      1, std::min(output_bytes / params.reply_bytes(1), kMostSumBytes / sum_bytes));
  const uint64_t even = divide_up(params.width(), divide_up(params.width(), widest));
  std::vector<Stripe> stripes;
  for (uint64_t first = 0; first < params.width(); first += even) {
    stripes.push_back({first, std::min(even, params.width() - first)});
  }
  return stripes;
}

TileReader::TileReader(Device& device, const Database& database, const Params& params)
    : device_(device),
      database_(database),
      params_(params),
      most_plaintexts_(std::max<size_t>(512, 16 * device.info().parallel_transforms)) {}

void TileReader::for_each_tile(const Stripe& stripe, const Visit& visit) {
  const size_t size = params_.plaintext_bytes();
  const size_t all_rows = params_.shape().dimensions[0];
  const size_t all_groups = params_.groups(0);
  const SlotView view{params_.element_stride(), params_.element_bytes(), all_rows * all_groups,
                      params_.width() * size};
  // A tile spans several groups only when it has the stripe's whole width.
  const size_t height = std::min(kTileRows, all_rows);
  const size_t width = std::min<size_t>(stripe.columns, most_plaintexts_ / height);
  const size_t depth = width < stripe.columns ? 1 : most_plaintexts_ / (height * width);
  for (size_t group = 0; group < all_groups; group += depth) {
    for (size_t left = 0; left < stripe.columns; left += width) {
      for (size_t top = 0; top < all_rows; top += height) {
        Plaintexts tile{
            nullptr, std::min(depth, all_groups - group), std::min(height, all_rows - top),
            std::min<size_t>(width, stripe.columns - left), params_.shape().plaintext_bits};
        const size_t group_bytes = tile.rows * tile.width * size;
        device_.wait();  // for the last upload
        read_.resize(tile.groups * group_bytes);
        for (size_t i = 0; i < tile.groups; ++i) {
          read_rows(database_, view, {(stripe.first_column + left) * size, tile.width * size},
                    ((group + i) * all_rows) + top,
                    ByteSpan(read_).subspan(i * group_bytes, group_bytes));
        }
        tile.data = staged_.reserve(device_, read_.size());
        device_.upload(staged_.data(), read_);
        visit(top, (group * stripe.columns) + left, tile);
      }
    }
  }
  device_.wait();
}

}  // namespace blindfetch::hypercube
