#include "schemes/rlwe/hypercube/import.h"

#include <algorithm>

namespace blindfetch::hypercube {
namespace {

// The first dimension's sums for one query and stripe, unless a single plaintext needs more.
constexpr uint64_t kMostSumBytes = 64 * kMiB;

}  // namespace

std::vector<Stripe> cut_stripes(const Params& params, uint64_t output_bytes, size_t devices) {
  const uint64_t sum_bytes = imported_bytes(params, 2 * params.groups(0));
  return blindfetch::cut_stripes(
      params.width(), 1, std::min(output_bytes / params.reply_bytes(1), kMostSumBytes / sum_bytes),
      devices);
}

BlockReader::BlockReader(const MemoryManager& memory_manager, const Params& params)
    : device_(memory_manager.device()),
      params_(params),
      most_plaintexts_(
          std::clamp<size_t>(memory_manager.work_bytes() / imported_bytes(params, 2), 1,
                             std::max<size_t>(512, 16 * device_.info().parallel_transforms))) {}

void BlockReader::for_each_piece(const ByteSource& slots, const eval_keys::Block& block,
                                 const Visit& visit) {
  const size_t size = params_.plaintext_bytes();
  const size_t all_rows = params_.shape().dimensions[0];
  const SlotView view{params_.element_stride(), params_.element_bytes(),
                      all_rows * params_.groups(0), params_.width() * size};
  for (const eval_keys::Block& piece :
       eval_keys::cut_pieces(block, eval_keys::kBandRows, most_plaintexts_)) {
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

TileSpec import_spec(MemoryManager& memory_manager, std::shared_ptr<const Database> database,
                     const Params& params, std::vector<eval_keys::Block> blocks,
                     size_t tile_bytes) {
  const Database& source = *database;
  const auto make_writer = [&memory_manager, database = std::move(database),
                            params]() -> eval_keys::BlockWriter {
    const DeviceRing ring(memory_manager.device(),
                          Ring(params.rlwe_params().degree, params.rlwe_params().primes));
    return [&memory_manager, &database, ring, reader = BlockReader(memory_manager, params)](
               const eval_keys::Block& block, const RingMatrix& matrix, const auto& done) mutable {
      reader.for_each_piece(
          database->slots(), block, [&](size_t row, size_t column, const Plaintexts& piece) {
            memory_manager.device().write_plaintexts(ring.view(), matrix, row, column, piece);
            done(piece.rows * piece.columns());
          });
    };
  };
  return eval_keys::block_spec(source, params.serialize(), params.rlwe_params().poly_words(),
                               std::move(blocks), tile_bytes, make_writer);
}

}  // namespace blindfetch::hypercube
