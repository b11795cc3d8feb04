#include "schemes/hypercube/answer.h"

#include <algorithm>

#include "host/memory.h"

namespace blindfetch::hypercube {

Answerer::Answerer(Device& device, std::shared_ptr<const Database> database, Params params,
                   std::vector<Stripe> stripes, bool dynamic, SelectorFactory make_selector,
                   const Yield& yield)
    : device_(device),
      database_(std::move(database)),
      params_(std::move(params)),
      stripes_(std::move(stripes)),
      evaluator_(device, params_.suite()),
      selector_(make_selector(device, params_, evaluator_)) {
  if (dynamic) {
    tiles_.emplace(device_, *database_, params_);
  } else {
    import(yield);
  }
  max_batch_ = affordable_batch();
}

RingMatrix Answerer::first_matrix(size_t stripe) const {
  const size_t rows = params_.shape().dimensions[0];
  const size_t before = rows * params_.groups(0) * stripes_[stripe].first_column;
  return {imported_.data() + (before * params_.suite().poly_words()), rows,
          params_.groups(0) * stripes_[stripe].columns};
}

void Answerer::import(const Yield& yield) {
  const uint64_t plaintexts = params_.shape().dimensions[0] * params_.groups(0) * params_.width();
  require_memory(device_, plaintexts * params_.suite().poly_words() * sizeof(uint32_t),
                 "free some, or serve with --dynamic");
  imported_.reserve(device_, plaintexts * params_.suite().poly_words());
  Preparation progress(plaintexts, yield);
  TileReader tiles(device_, *database_, params_);
  for (size_t stripe = 0; stripe < stripes_.size(); ++stripe) {
    tiles.for_each_tile(stripes_[stripe], [&](size_t row, size_t column, const Plaintexts& tile) {
      device_.write_plaintexts(evaluator_.ring(), first_matrix(stripe), row, column, tile);
      device_.wait();  // the tile must not be in flight if the preparation ends here
      progress.advance(tile.rows * tile.columns());
    });
  }
}

// Queries here are large, so a batch may also take a quarter as much as the imported form.
size_t Answerer::affordable_batch() const {
  const size_t ciphertexts = params_.selections() + (params_.groups(0) * stripes_[0].columns);
  const size_t each = (ciphertexts * 2 * params_.suite().poly_words() * sizeof(uint32_t)) +
                      selector_->scratch_bytes();
  const size_t room =
      std::max(device_.info().scratch_bytes, imported_.size() * sizeof(uint32_t) / 4);
  return std::clamp<size_t>(room / each, 1, 64);
}

std::vector<Bytes> Answerer::run(size_t stripe, std::span<const Query> queries) {
  const uint64_t width = stripes_[stripe].columns;
  const Polys selections = evaluator_.reserve(selections_, queries.size(), params_.selections());
  const Polys sums = evaluator_.reserve(sums_, queries.size(), params_.groups(0) * width);
  selector_->select(queries, selections);
  fold_first(stripe, sums, selections);
  std::vector<Bytes> answers(queries.size());
  for (Bytes& answer : answers) answer.resize(params_.reply_bytes(width));
  for (size_t i = 0; i < queries.size(); ++i) {
    fold_rest(rlwe::client_rows(sums, i), rlwe::client_rows(selections, i), answers[i]);
  }
  device_.wait();
  return answers;
}

void Answerer::multiply_now(const Polys& to, const Polys& selections, const Plaintexts& plaintexts,
                            Output output) {
  const RingView& ring = evaluator_.ring();
  const size_t words = plaintexts.rows * plaintexts.columns() * ring.poly_words();
  const RingMatrix matrix{matrix_.reserve(device_, words), plaintexts.rows, plaintexts.columns()};
  device_.write_plaintexts(ring, matrix, 0, 0, plaintexts);
  device_.ring_product(ring, to, selections, matrix, output);
}

void Answerer::fold_first(size_t stripe, const Polys& sums, const Polys& selections) {
  if (!tiles_) {
    device_.ring_product(evaluator_.ring(), sums, selections, first_matrix(stripe),
                         Output::kAssign);
    return;
  }
  tiles_->for_each_tile(stripes_[stripe], [&](size_t row, size_t column, const Plaintexts& tile) {
    multiply_now(sums.some_columns(column, tile.columns()), selections.some_columns(row, tile.rows),
                 tile, row == 0 ? Output::kAssign : Output::kAdd);
  });
}

// Each group's ciphertexts, in compact form and padded to whole plaintexts, are an element of the
// next dimension.
void Answerer::fold_rest(const Polys& sums, const Polys& selections, ByteSpan answer) {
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
  evaluator_.compact(folded, shape.precision,
                     {compact_.reserve(device_, answer.size()), params_.ciphertext_bytes()});
  device_.download(answer, compact_.data());
}

}  // namespace blindfetch::hypercube
