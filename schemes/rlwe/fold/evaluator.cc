#include "schemes/rlwe/fold/evaluator.h"

#include <algorithm>

#include "schemes/rlwe/fold/import.h"

namespace blindfetch::fold {

Evaluator::Evaluator(const DeviceContext& device_context, std::shared_ptr<const Database> database,
                     Params params, std::span<const Stripe> stripes)
    : StripedEvaluator(device_context),
      params_(std::move(params)),
      unfolder_(device_, params_, &transfers_) {
  const size_t poly_bytes = params_.top_chain().poly_words() * sizeof(uint32_t);
  const uint64_t total = params_.groups() * params_.group_rows() * params_.width() * poly_bytes /
                         device_context.devices;
  const size_t tile_bytes = prepared_tile_bytes(device_context, total);
  stripes_ = eval_keys::cut_block_stripes(stripes, params_.group_rows(), params_.groups(),
                                          tile_bytes / poly_bytes);
  for (const eval_keys::BlockStripe& part : stripes_) {
    widest_block_ = std::max(widest_block_, part.blocks[0].columns());
  }
  TileSpec spec = import_spec(device_context.memory_manager, std::move(database), params_,
                              all_blocks(stripes_), tile_bytes);
  assign_tiles(prepare_tiles(device_context, std::move(spec)).tiles, stripes_);
  fit_batch(device_context.memory_manager.work_bytes(total / 4), least_work_bytes(), 64);
}

uint64_t Evaluator::least_work_bytes() const {
  const rlwe::Evaluator& evaluator = unfolder_.top().evaluator();
  const size_t words = state_words(0) + evaluator.client_words(has_children() ? widest_block_ : 0);
  return (words * sizeof(uint32_t)) + unfolder_.scratch_bytes() +
         rlwe::KeySwitcher::scratch_bytes(evaluator.chain()) +
         (stripes_[0].width * params_.ciphertext_bytes());
}

size_t Evaluator::state_columns(size_t stripe) const {
  return (2 * stripes_[stripe].width) + params_.group_rows() +
         (has_children() ? 2 * params_.groups() : 0);
}

size_t Evaluator::state_words(size_t stripe) const {
  const Level& top = unfolder_.top();
  return top.evaluator().client_words(state_columns(stripe)) +
         (has_children() ? top.switcher().key_words() : 0);
}

Evaluator::QueryState Evaluator::query_state(size_t stripe, const BatchState& batch_state) const {
  const Level& top = unfolder_.top();
  Polys all =
      top.evaluator().grid(batch_state.words.data, batch_state.count, state_columns(stripe));
  all.row_stride = static_cast<ptrdiff_t>(batch_state.words.stride / 2);
  const size_t right = 2 * stripes_[stripe].width;
  const size_t left = right + params_.group_rows();
  return {all.some_columns(0, right), all.some_columns(right, left - right),
          all.some_columns(left, all.columns - left),
          top.switcher().keys_at(all.some_columns(all.columns, 0))};
}

void Evaluator::begin_queries(size_t stripe, std::span<const Query> queries,
                              const BatchState& batch_state) {
  Level& top = unfolder_.top();
  const QueryState state = query_state(stripe, batch_state);
  for (size_t row = 0; row < state.totals.rows; ++row) {
    device_.zero(state.totals.at(row, 0),
                 top.evaluator().client_words(state.totals.columns) / 2 * sizeof(uint32_t));
  }
  const Polys string = unfolder_.unfold(queries);
  const size_t right = params_.tree().level(params_.top_level()).back().offset;
  top.copy(state.right, string.some_columns(right, state.right.columns));
  if (!has_children()) return;
  top.make_multipliers(state.left, string);
  unfolder_.copy_keys(top, state.key);
}

// Products are linear, so a block need not have all of its groups' rows.
void Evaluator::process_tile(size_t stripe, size_t tile, const Allocation& memory,
                             const BatchState& batch_state) {
  Level& top = unfolder_.top();
  const eval_keys::Block& block = stripes_[stripe].blocks[tile];
  const QueryState state = query_state(stripe, batch_state);
  const Products totals = Level::products_in(state.totals).some_columns(block.left, block.width);
  const Polys sums = has_children()
                         ? top.evaluator().reserve(sums_, batch_state.count, block.columns())
                         : totals.pairs;
  device_.ring_product(top.evaluator().ring(), sums,
                       state.right.some_columns(block.first_row, block.rows),
                       {memory.data<uint32_t>(), block.rows, block.columns()},
                       has_children() ? Output::kAssign : Output::kAdd);
  for (size_t i = 0; has_children() && i < block.groups; ++i) {
    top.multiply(totals, sums.some_columns(i * block.width, block.width),
                 Level::multipliers_in(state.left), block.first_group + i, Output::kAdd);
  }
}

void Evaluator::end_queries(size_t stripe, std::span<const Query> /*queries*/,
                            const BatchState& batch_state, Answers& answers) {
  Level& top = unfolder_.top();
  const size_t each = params_.ciphertext_bytes();
  const size_t bytes = stripes_[stripe].width * each;
  for (size_t i = 0; i < batch_state.count; ++i) {
    const QueryState state = query_state(stripe, batch_state.some(i, 1));
    const Products totals = Level::products_in(state.totals);
    for (size_t column = 0; has_children() && column < totals.pairs.columns; ++column) {
      top.relinearize(totals.some_columns(column, 1), state.key);
    }
    top.evaluator().compact(totals.pairs, params_.precision(),
                            {compact_.reserve(device_, bytes), each});
    answers.add({compact_.data(), bytes}, 1, bytes);
  }
}

}  // namespace blindfetch::fold
