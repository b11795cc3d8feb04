#include "schemes/hypercube/import.h"

#include <algorithm>
#include <cmath>

namespace blindfetch::hypercube {
namespace {

// The first dimension's sums for one query and stripe, unless a single plaintext needs more.
constexpr uint64_t kMostSumBytes = 64 * kMiB;
constexpr uint64_t kBandRows = 64;

// Rows vary fastest.
std::vector<Block> cut(const Block& whole, uint64_t most_rows, uint64_t most_plaintexts) {
  const uint64_t height = std::min({most_rows, most_plaintexts, whole.rows});
  const uint64_t width = std::min(whole.width, most_plaintexts / height);
  const uint64_t depth = width < whole.width ? 1 : most_plaintexts / (height * width);
  std::vector<Block> blocks;
  for (uint64_t group = 0; group < whole.groups; group += depth) {
    for (uint64_t left = 0; left < whole.width; left += width) {
      for (uint64_t top = 0; top < whole.rows; top += height) {
        blocks.push_back({whole.stripe, whole.first_row + top, std::min(height, whole.rows - top),
                          whole.first_group + group, std::min(depth, whole.groups - group),
                          whole.left + left, std::min(width, whole.width - left)});
      }
    }
  }
  return blocks;
}

}  // namespace

std::vector<Stripe> cut_stripes(const Params& params, uint64_t output_bytes, size_t devices) {
  const uint64_t sum_bytes = imported_bytes(params, 2 * params.groups(0));
  return blindfetch::cut_stripes(
      params.width(), 1, std::min(output_bytes / params.reply_bytes(1), kMostSumBytes / sum_bytes),
      devices);
}

// A block reads the selections of its rows and the sums of its columns, so it is best near square.
std::vector<Block> cut_blocks(const Params& params, const Stripe& stripe, size_t bytes) {
  const Block whole{stripe,        0, params.shape().dimensions[0], 0, params.groups(0), 0,
                    stripe.columns};
  const uint64_t most = std::max<uint64_t>(1, bytes / imported_bytes(params, 1));
  const uint64_t side = round_up(static_cast<uint64_t>(std::sqrt(most)), kBandRows);
  const bool all_rows = most / whole.rows >= kBandRows / 2;
  return cut(whole, all_rows ? whole.rows : std::max(side, most / whole.columns()), most);
}

BlockReader::BlockReader(const Store& store, const Params& params)
    : device_(store.device()),
      params_(params),
      most_plaintexts_(
          std::clamp<size_t>(store.work_bytes() / imported_bytes(params, 2), 1,
                             std::max<size_t>(512, 16 * device_.info().parallel_transforms))) {}

void BlockReader::for_each_piece(const ByteSource& slots, const Block& block, const Visit& visit) {
  const size_t size = params_.plaintext_bytes();
  const size_t all_rows = params_.shape().dimensions[0];
  const SlotView view{params_.element_stride(), params_.element_bytes(),
                      all_rows * params_.groups(0), params_.width() * size};
  for (const Block& piece : cut(block, kBandRows, most_plaintexts_)) {
    const size_t group_bytes = piece.rows * piece.width * size;
    read_.resize(piece.groups * group_bytes);
    for (size_t i = 0; i < piece.groups; ++i) {
      read_rows(slots, view, {(block.stripe.first_column + piece.left) * size, piece.width * size},
                ((piece.first_group + i) * all_rows) + piece.first_row,
                ByteSpan(read_).subspan(i * group_bytes, group_bytes));
    }
    device_.upload(staged_.reserve(device_, read_.size()), read_);
    device_.wait();
    visit(piece.first_row - block.first_row, piece.first_column() - block.first_column(),
          {staged_.data(), piece.groups, piece.rows, piece.width, params_.shape().plaintext_bits});
  }
}

Recipe import_recipe(Store& store, std::shared_ptr<const Database> database, const Params& params,
                     std::vector<Block> blocks, size_t tile_bytes) {
  Recipe recipe{{}, tile_bytes};
  append(recipe.key, bytes_of(database->manifest().version()));
  append(recipe.key, bytes_of(params.serialize()));
  append(recipe.key, bytes_of(blocks));
  for (const Block& block : blocks) {
    recipe.sizes.push_back(imported_bytes(params, block.rows * block.columns()));
  }
  recipe.make = [&store, database = std::move(database), params, all = std::move(blocks)](
                    size_t first, size_t count, const TileSink& sink) {
    const std::span<const Block> wanted = std::span(all).subspan(first, count);
    uint64_t plaintexts = 0;
    for (const Block& block : wanted) plaintexts += block.rows * block.columns();
    Preparation progress(plaintexts, sink.yield);
    const DeviceRing ring(store.device(), Ring(params.suite().degree, params.suite().primes));
    BlockReader reader(store, params);
    for (const Block& block : wanted) {
      const RingMatrix matrix{static_cast<uint32_t*>(sink.open().get()), block.rows,
                              block.columns()};
      reader.for_each_piece(
          database->slots(), block, [&](size_t row, size_t column, const Plaintexts& piece) {
            store.device().write_plaintexts(ring.view(), matrix, row, column, piece);
            progress.advance(piece.rows * piece.columns());
          });
      sink.close({});
    }
  };
  return recipe;
}

}  // namespace blindfetch::hypercube
