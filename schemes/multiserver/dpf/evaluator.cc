#include "schemes/multiserver/dpf/evaluator.h"

#include "schemes/multiserver/rows/xor_scan.h"

namespace blindfetch::dpf {

using point_function::kLeafRows;
using point_function::kLeafWords;

Evaluator::Evaluator(const DeviceContext& device_context,
                     const std::shared_ptr<const Database>& database, const Params& params,
                     std::span<const Stripe> stripes)
    : StripedEvaluator(device_context),
      pool_(device_context.memory_manager.batch_state()),
      params_(params) {
  MemoryManager& memory_manager = device_context.memory_manager;
  const SlotView view{params.row_bytes(), params.row_bytes(), params.rows(), params.columns()};
  for (const Stripe& stripe : stripes) {
    const auto cut = SlotTiles::plain(memory_manager, database, view, stripe, 0, params.rows());
    stripes_.push_back({stripe.columns, cut, cut.tiles()});
  }
  const uint64_t half = memory_manager.work_bytes() / 2;
  // On a CPU they stay in the second-level cache.
  most_selection_bytes_ = std::min(
      half, memory_manager.is_gpu() ? 256 * kMiB : device_.info().parallel_transforms * 512 * kKiB);
  fit_batch(half, state_words(0) * sizeof(uint32_t), 1024);
}

// An odd number of cache lines, to spread the queries' states over the cache's sets.
size_t Evaluator::state_words(size_t stripe) const {
  return ((round_up(params_.key_bytes(), 64) + stripes_[stripe].columns) | 64U) / sizeof(uint32_t);
}

Rows<uint8_t> Evaluator::sums_of(const BatchState& batch_state) const {
  return {reinterpret_cast<uint8_t*>(batch_state.words.data) + round_up(params_.key_bytes(), 64),
          batch_state.words.stride * sizeof(uint32_t)};
}

void Evaluator::begin_queries(size_t /*stripe*/, std::span<const Query> queries,
                              const BatchState& batch_state) {
  clear(batch_state);
  transfers_.upload({reinterpret_cast<uint8_t*>(batch_state.words.data),
                     batch_state.words.stride * sizeof(uint32_t)},
                    rows_of(queries));
}

void Evaluator::process_tile(size_t stripe, size_t tile, const Allocation& memory,
                             const BatchState& batch_state) {
  const PreparedStripe& part = stripes_[stripe];
  const uint64_t top = part.cut.first_row(tile);
  const uint64_t end = top + part.cut.rows(tile);
  const uint64_t most_leaves =
      std::clamp<uint64_t>(most_selection_bytes_ / batch_state.count / (kLeafRows / 8), 1,
                           divide_up(end, kLeafRows) - (top / kLeafRows));
  const size_t stride = (most_leaves | 1U) * kLeafWords;
  const size_t selection_bytes = batch_state.count * stride * sizeof(uint32_t);
  const Allocation selections = pool_.take(selection_bytes);
  auto* words = selections.data<uint32_t>();
  for (uint64_t row = top; row < end;) {
    const uint64_t first_leaf = row / kLeafRows;
    const uint64_t leaves = std::min(most_leaves, divide_up(end, kLeafRows) - first_leaf);
    const uint64_t rows = std::min(end, (first_leaf + leaves) * kLeafRows) - row;
    device_.expand_points({batch_state.count,
                           {batch_state.words.data, batch_state.words.stride},
                           params_.levels(),
                           static_cast<uint32_t>(first_leaf),
                           static_cast<uint32_t>(leaves),
                           {words, stride}});
    device_.xor_product(
        {{memory.data<const uint8_t>() + ((row - top) * part.columns), part.columns},
         rows,
         part.columns,
         batch_state.count,
         {reinterpret_cast<const uint8_t*>(words) + (row % kLeafRows / 8),
          stride * sizeof(uint32_t)},
         sums_of(batch_state),
         params_.columns() > rows::kWidestSkipped});
    row += rows;
  }
  device_.zero(words, selection_bytes);
}

void Evaluator::end_queries(size_t stripe, std::span<const Query> /*queries*/,
                            const BatchState& batch_state, Answers& answers) {
  const auto [sums, stride] = sums_of(batch_state);
  answers.add({sums, stride}, batch_state.count, stripes_[stripe].columns);
  clear(batch_state);
}

}  // namespace blindfetch::dpf
