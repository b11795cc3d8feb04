#include "schemes/rlwe/eval_keys/blocks.h"

#include <algorithm>
#include <cmath>

namespace blindfetch::eval_keys {

std::vector<BlockStripe> cut_block_stripes(std::span<const Stripe> stripes, uint64_t rows,
                                           uint64_t groups, uint64_t most_plaintexts) {
  std::vector<BlockStripe> all;
  for (const Stripe& stripe : stripes) {
    all.push_back({stripe.columns, cut_blocks(stripe, rows, groups, most_plaintexts)});
  }
  return all;
}

std::vector<Block> all_blocks(std::span<const BlockStripe> stripes) {
  std::vector<Block> all;
  for (const BlockStripe& one : stripes)
    all.insert(all.end(), one.blocks.begin(), one.blocks.end());
  return all;
}

void assign_tiles(const Tiles& tiles, std::span<BlockStripe> stripes) {
  auto next = tiles.begin();
  for (BlockStripe& stripe : stripes) {
    while (stripe.tiles.size() < stripe.blocks.size()) stripe.tiles.push_back(*next++);
  }
}

// Rows vary fastest.
std::vector<Block> cut_pieces(const Block& whole, uint64_t most_rows, uint64_t most_plaintexts) {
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

// A block reads the selections of its rows and the sums of its columns, so it is best near square.
std::vector<Block> cut_blocks(const Stripe& stripe, uint64_t rows, uint64_t groups,
                              uint64_t most_plaintexts) {
  const Block whole{stripe, 0, rows, 0, groups, 0, stripe.columns};
  const uint64_t most = std::max<uint64_t>(1, most_plaintexts);
  const uint64_t side = round_up(static_cast<uint64_t>(std::sqrt(most)), kBandRows);
  const bool all_rows = most / rows >= kBandRows / 2;
  return cut_pieces(whole, all_rows ? rows : std::max(side, most / whole.columns()), most);
}

TileSpec block_spec(const Database& database, std::string_view parameters, size_t poly_words,
                    std::vector<Block> blocks, size_t tile_bytes,
                    std::function<BlockWriter()> make_writer) {
  TileSpec spec{{}, tile_bytes};
  append(spec.key, bytes_of(database.manifest().version()));
  append(spec.key, bytes_of(parameters));
  append(spec.key, bytes_of(blocks));
  for (const Block& block : blocks) {
    spec.sizes.push_back(block.rows * block.columns() * poly_words * sizeof(uint32_t));
  }
  spec.make = [all = std::move(blocks), make_writer = std::move(make_writer)](
                  size_t first, size_t count, const TileSink& sink) {
    const std::span<const Block> wanted = std::span(all).subspan(first, count);
    uint64_t plaintexts = 0;
    for (const Block& block : wanted) plaintexts += block.rows * block.columns();
    Preparation progress(plaintexts, sink.yield);
    const BlockWriter write = make_writer();
    for (const Block& block : wanted) {
      write(block, {sink.open().data<uint32_t>(), block.rows, block.columns()},
            [&](uint64_t done) { progress.advance(done); });
      sink.close({});
    }
  };
  return spec;
}

}  // namespace blindfetch::eval_keys
