#include "schemes/rlwe/hypercube/evaluator.h"

#include <algorithm>

namespace blindfetch::hypercube {

Evaluator::Evaluator(const DeviceContext& device_context, std::shared_ptr<const Database> database,
                     Params params, std::span<const Stripe> stripes, bool dynamic,
                     SelectorFactory make_selector)
    : StripedEvaluator(device_context),
      database_(std::move(database)),
      params_(std::move(params)),
      evaluator_(device_, params_.rlwe_params().chain(), &transfers_),
      selector_(make_selector(device_context.memory_manager, params_, evaluator_)) {
  constexpr size_t kDynamicBlockBytes = 256 * kMiB;  // about a tenth of a second
  const uint64_t total =
      imported_bytes(params_, params_.shape().dimensions[0] * params_.groups(0) * params_.width()) /
      device_context.devices;
  const size_t block_bytes =
      dynamic ? kDynamicBlockBytes : prepared_tile_bytes(device_context, total);
  stripes_ = eval_keys::cut_block_stripes(stripes, params_.shape().dimensions[0], params_.groups(0),
                                          block_bytes / imported_bytes(params_, 1));
  if (dynamic) {
    reader_ = std::make_unique<BlockReader>(device_context.memory_manager, params_);
    // Null tiles: a step for each block, or with no database, one step that does nothing.
    for (eval_keys::BlockStripe& part : stripes_)
      part.tiles.resize(database_ ? part.blocks.size() : 1);
  } else {
    TileSpec spec = import_spec(device_context.memory_manager, database_, params_,
                                all_blocks(stripes_), block_bytes);
    assign_tiles(prepare_tiles(device_context, std::move(spec)).tiles, stripes_);
  }
  // Queries here are large, so a batch may also take a quarter as much as the imported form.
  const size_t each = (state_words(0) * sizeof(uint32_t)) + selector_->scratch_bytes();
  fit_batch(device_context.memory_manager.work_bytes(dynamic ? 0 : total / 4), each, 64);
  // Queries with their own slots share no work but their selection, and `begin_queries` does all
  // their products in one step, so the batch is kept to one dynamic block's work.
  if (!database_) fit_batch(kDynamicBlockBytes, total, max_batch());
}

// Of the later dimensions, the one that needs most sizes `fold_rest`'s scratch.
uint64_t Evaluator::least_work_bytes() const {
  const std::vector<uint32_t>& dimensions = params_.shape().dimensions;
  const uint64_t width = stripes_[0].width;
  uint64_t folding = 0;
  for (size_t i = 1; i < dimensions.size(); ++i) {
    const uint64_t columns = params_.groups(i) * width * params_.ciphertexts(i);
    const uint64_t plaintexts = dimensions[i] * columns;
    folding = std::max(folding, imported_bytes(params_, plaintexts + (2 * columns)) +
                                    (plaintexts * params_.plaintext_bytes()));
  }
  return (state_words(0) * sizeof(uint32_t)) + selector_->scratch_bytes() + folding +
         params_.reply_bytes(width);
}

size_t Evaluator::state_words(size_t stripe) const {
  return evaluator_.client_words(params_.selections() + sum_count(stripe));
}

Evaluator::QueryState Evaluator::query_state(size_t stripe, const BatchState& batch_state) const {
  const Polys all = evaluator_.grid(batch_state.words.data, batch_state.count,
                                    params_.selections() + sum_count(stripe));
  return {all.some_columns(0, params_.selections()),
          all.some_columns(params_.selections(), sum_count(stripe))};
}

void Evaluator::begin_queries(size_t stripe, std::span<const Query> queries,
                              const BatchState& batch_state) {
  const auto [selections, sums] = query_state(stripe, batch_state);
  std::vector<Query> asked(queries.begin(), queries.end());
  for (Query& query : asked) query.bytes = query.bytes.slice(0, params_.query_bytes());
  selector_->select(asked, selections);
  for (size_t row = 0; row < sums.rows && !has_all_rows(stripes_[stripe].blocks[0]); ++row) {
    device_.zero(sums.at(row, 0), evaluator_.client_words(sums.columns) / 2 * sizeof(uint32_t));
  }
  for (size_t i = 0; i < queries.size() && !database_; ++i) {
    const ByteSource slots =
        ByteSource::viewing(ByteView(queries[i].bytes).subspan(params_.query_bytes()));
    for (const eval_keys::Block& block : stripes_[stripe].blocks) {
      multiply_slots(slots, block, query_state(stripe, batch_state.some(i, 1)));
    }
  }
}

void Evaluator::process_tile(size_t stripe, size_t tile, const Allocation& memory,
                             const BatchState& batch_state) {
  if (!database_) return;
  const eval_keys::Block& block = stripes_[stripe].blocks[tile];
  const QueryState all = query_state(stripe, batch_state);
  if (reader_) {
    multiply_slots(database_->slots(), block, all);
    return;
  }
  device_.ring_product(evaluator_.ring(),
                       all.sums.some_columns(block.first_column(), block.columns()),
                       all.selections.some_columns(block.first_row, block.rows),
                       {memory.data<uint32_t>(), block.rows, block.columns()},
                       has_all_rows(block) ? Output::kAssign : Output::kAdd);
}

void Evaluator::multiply_slots(const ByteSource& slots, const eval_keys::Block& block,
                               const QueryState& all) {
  reader_->for_each_piece(slots, block, [&](size_t row, size_t column, const Plaintexts& piece) {
    multiply_now(all.sums.some_columns(block.first_column() + column, piece.columns()),
                 all.selections.some_columns(block.first_row + row, piece.rows), piece,
                 row == 0 && has_all_rows(block) ? Output::kAssign : Output::kAdd);
  });
}

void Evaluator::end_queries(size_t stripe, std::span<const Query> /*queries*/,
                            const BatchState& batch_state, Answers& answers) {
  const auto [selections, sums] = query_state(stripe, batch_state);
  const size_t bytes = params_.reply_bytes(stripes_[stripe].width);
  for (size_t i = 0; i < batch_state.count; ++i) {
    const Polys folded = fold_rest(rlwe::client_rows(sums, i), rlwe::client_rows(selections, i));
    evaluator_.compact(folded, params_.shape().precision,
                       {compact_.reserve(device_, bytes), params_.ciphertext_bytes()});
    answers.add({compact_.data(), bytes}, 1, bytes);
  }
}

void Evaluator::multiply_now(const Polys& to, const Polys& selections, const Plaintexts& plaintexts,
                             Output output) {
  const RingView& ring = evaluator_.ring();
  const size_t words = plaintexts.rows * plaintexts.columns() * ring.poly_words();
  const RingMatrix matrix{matrix_.reserve(device_, words), plaintexts.rows, plaintexts.columns()};
  device_.write_plaintexts(ring, matrix, 0, 0, plaintexts);
  device_.ring_product(ring, to, selections, matrix, output);
}

// Each group's ciphertexts, in compact form and padded to whole plaintexts, are an element of the
// next dimension.
Polys Evaluator::fold_rest(const Polys& sums, const Polys& selections) {
  const Shape& shape = params_.shape();
  const size_t padded = params_.spread() * params_.plaintext_bytes();
  const size_t stripe_width = sums.columns / params_.groups(0);
  Polys folded = sums;
  size_t used = shape.dimensions[0];
  for (size_t i = 1; i < shape.dimensions.size(); used += shape.dimensions[i++]) {
    Plaintexts next{nullptr, params_.groups(i), shape.dimensions[i],
                    stripe_width * params_.ciphertexts(i), shape.plaintext_bits};
    const size_t bytes = next.rows * next.columns() * params_.plaintext_bytes();
    next.data = compact_.reserve(device_, bytes);
    device_.zero(compact_.data(), bytes);
    evaluator_.compact(folded, shape.precision, {compact_.data(), padded});
    folded = evaluator_.reserve(later_sums_, 1, next.columns());
    multiply_now(folded, selections.some_columns(used, next.rows), next, Output::kAssign);
  }
  return folded;
}

}  // namespace blindfetch::hypercube
