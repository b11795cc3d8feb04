#include "schemes/multiserver/chunks/evaluator.h"

#include <algorithm>

#include "schemes/multiserver/rows/xor_scan.h"

namespace blindfetch::chunks {
namespace {

Rows<uint8_t> bytes_at(const BatchState& batch_state, size_t offset) {
  return {reinterpret_cast<uint8_t*>(batch_state.words.data) + offset,
          batch_state.words.stride * sizeof(uint32_t)};
}

}  // namespace

Evaluator::Evaluator(const DeviceContext& device_context,
                     const std::shared_ptr<const Database>& database, const Params& params,
                     std::span<const Stripe> stripes, ChunkRange range)
    : StripedEvaluator(device_context),
      range_(std::move(range)),
      chunk_rows_(params.chunk_rows()),
      selection_bytes_(round_up(params.selection_bytes(), 64)),
      reads_every_row_(!range_.by_keys && params.columns() > rows::kWidestSkipped),
      reservation_(
          device_context.memory_manager.reserve(range_.reserved_bytes / device_context.devices)) {
  const uint64_t rows = params.chunk_rows();
  const SlotView view{params.row_bytes(), params.row_bytes(), params.chunks() * rows,
                      params.columns()};
  for (const Stripe& stripe : stripes) {
    PreparedStripe& part = stripes_.emplace_back(PreparedStripe{stripe.columns});
    for (size_t i = 0; i < range_.chunks.size(); ++i) {
      const auto cut = SlotTiles::plain(device_context.memory_manager, database, view, stripe,
                                        range_.chunks[i] * rows, rows);
      for (size_t tile = 0; tile < cut.tiles().size(); ++tile) {
        part.tiles.push_back(cut.tiles()[tile]);
        part.bands.push_back({(i * selection_bytes_) + (cut.first_row(tile) / 8), cut.rows(tile)});
      }
    }
  }
  fit_batch(device_context.memory_manager.work_bytes(), state_words(0) * sizeof(uint32_t), 1024);
}

// An odd number of cache lines, to spread the queries' states over the cache's sets.
size_t Evaluator::state_words(size_t stripe) const {
  return ((sum_offset() + stripes_[stripe].columns) | 64U) / sizeof(uint32_t);
}

// Moves each chunk's bits to the start of its own selection.
SharedBytes Evaluator::aligned_selections(ByteView bits) const {
  const auto aligned = std::make_shared<Secret<uint8_t>>(sum_offset());
  const auto byte_at = [&](size_t index) {
    return index < bits.size() ? uint32_t{bits[index]} : 0;
  };
  for (size_t chunk = 0; chunk < range_.chunks.size(); ++chunk) {
    const uint64_t first = chunk * chunk_rows_;
    for (size_t i = 0; i < divide_up(chunk_rows_, 8); ++i) {
      const uint32_t pair = byte_at((first / 8) + i) | (byte_at((first / 8) + i + 1) << 8U);
      (*aligned)[(chunk * selection_bytes_) + i] = static_cast<uint8_t>(pair >> (first % 8));
    }
  }
  return {*aligned, aligned, aligned.get()};
}

void Evaluator::begin_queries(size_t /*stripe*/, std::span<const Query> queries,
                              const BatchState& batch_state) {
  clear(batch_state);
  if (!range_.by_keys) {
    std::vector<SharedBytes> rows = rows_of(queries);
    if (range_.chunks.size() > 1) {
      for (SharedBytes& row : rows) row = aligned_selections(row);
    }
    transfers_.upload(bytes_at(batch_state, 0), rows);
    return;
  }
  const size_t key_bytes = queries.size() * kKeyBytes;
  keys_.reserve(device_, key_bytes / sizeof(uint32_t));
  transfers_.upload_in_order({reinterpret_cast<uint8_t*>(keys_.data()), kKeyBytes},
                             rows_of(queries));
  for (size_t i = 0; i < range_.chunks.size(); ++i) {
    device_.expand_keys({batch_state.count,
                         {keys_.data(), kKeyBytes / sizeof(uint32_t)},
                         range_.chunks[i],
                         selection_bytes_ / 64,
                         {batch_state.words.data + (i * selection_bytes_ / sizeof(uint32_t)),
                          batch_state.words.stride}});
  }
  device_.zero(keys_.data(), key_bytes);
}

void Evaluator::process_tile(size_t stripe, size_t tile, const Allocation& memory,
                             const BatchState& batch_state) {
  const PreparedStripe& part = stripes_[stripe];
  const Rows<uint8_t> selections = bytes_at(batch_state, part.bands[tile].selection_offset);
  device_.xor_product({{memory.data<const uint8_t>(), part.columns},
                       part.bands[tile].rows,
                       part.columns,
                       batch_state.count,
                       {selections.data, selections.stride},
                       bytes_at(batch_state, sum_offset()),
                       reads_every_row_});
}

void Evaluator::end_queries(size_t stripe, std::span<const Query> /*queries*/,
                            const BatchState& batch_state, Answers& answers) {
  const auto [sums, stride] = bytes_at(batch_state, sum_offset());
  answers.add({sums, stride}, batch_state.count, stripes_[stripe].columns);
}

}  // namespace blindfetch::chunks
