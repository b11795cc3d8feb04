#include "kernels/strassen.h"

#include <algorithm>
#include <bit>

#include "base/sizes.h"
#include "kernels/strassen_signs.h"

namespace blindfetch {
namespace {

static_assert(size_t{1} << StrassenProduct::kMaxDepth <= kMaxFieldTerms);

// The prepared sums stand side by side, in the order of their products.
constexpr size_t kPreparedSums = 5;

ByteMatrix prepared_matrix(const ByteMatrix& matrix, Allocation memory) {
  const auto half = [](size_t size, size_t unit) { return size / (2 * unit) * unit; };
  return {std::move(memory), half(matrix.rows, ByteMatrix::kBlockRows),
          kPreparedSums * half(matrix.columns, ByteMatrix::kBlockColumns)};
}

template <class To, class From>
Rows<To> as(Rows<From> rows) {
  return {reinterpret_cast<To*>(rows.data), rows.stride * sizeof(From) / sizeof(To)};
}

template <class Item, class Corner>
Rows<Item> from_corner(Rows<Item> rows, const Corner& corner, size_t item_bytes) {
  return {rows[corner.row] + (corner.column * item_bytes), rows.stride};
}

}  // namespace

size_t StrassenProduct::deepest(const ByteMatrix& matrix, size_t batch) {
  const size_t units =
      std::min({batch, matrix.rows / ByteMatrix::kBlockRows,
                matrix.columns / ByteMatrix::kBlockColumns, size_t{1} << kMaxDepth});
  return static_cast<size_t>(std::bit_width(units / 2));
}

void StrassenProduct::add(const ByteMatrix& matrix, size_t batch, Rows<const uint8_t> factors,
                          Rows<uint8_t> sums, size_t depth) {
  add_in_parts({matrix, factors, sums}, batch, depth);
}

size_t StrassenProduct::prepared_bytes(const ByteMatrix& matrix) const {
  const ByteMatrix prepared = prepared_matrix(matrix, {});
  return device_.matrix_bytes(prepared.rows, prepared.columns);
}

void StrassenProduct::prepare(const ByteMatrix& matrix, const Allocation& prepared) {
  const ByteMatrix all = prepared_matrix(matrix, prepared);
  const size_t width = all.columns / kPreparedSums;
  size_t column = 0;
  for (const auto& [of_factors, of_matrix, of_sums] : kStrassenProducts) {
    std::vector<ByteMatrix> terms;
    for (size_t i = 0; i < 4; ++i) {
      if (of_matrix[i] == 0) continue;
      terms.push_back(matrix.block(i / 2 * all.rows, i % 2 * width, all.rows, width));
    }
    if (terms.size() == 1) continue;
    device_.add_blocks(all.block(0, column, all.rows, width), terms);
    column += width;
  }
}

void StrassenProduct::add_prepared(const ByteMatrix& matrix, const Allocation& prepared,
                                   size_t batch, Rows<const uint8_t> factors, Rows<uint8_t> sums) {
  const ByteMatrix all = prepared_matrix(matrix, prepared);
  add_in_parts({matrix, factors, sums, &all}, batch, 1);
}

// What does not halve that often is peeled off, and multiplied plainly.
void StrassenProduct::add_in_parts(const Operands& operands, size_t batch, size_t depth) {
  const ByteMatrix& matrix = operands.matrix;
  const auto even = [&](size_t size, size_t unit) {
    return depth == 0 ? size : size / (unit << depth) * (unit << depth);
  };
  const size_t queries = even(batch, 1);
  const size_t rows = even(matrix.rows, ByteMatrix::kBlockRows);
  const size_t columns = even(matrix.columns, ByteMatrix::kBlockColumns);
  const auto part = [&](size_t query, size_t row, size_t column, Step step, size_t levels) {
    if (step.batch == 0 || step.rows == 0 || step.columns == 0) return;
    step.factors.push_back({query, row, false});
    step.matrix.push_back({row, column, false});
    step.sums.push_back({query, column, false});
    run(operands, step, levels);
  };
  part(0, 0, 0, {queries, rows, columns}, depth);
  part(0, rows, 0, {queries, matrix.rows - rows, columns}, 0);
  part(0, 0, columns, {queries, matrix.rows, matrix.columns - columns}, 0);
  part(queries, 0, 0, {batch - queries, matrix.rows, matrix.columns}, 0);
}

void StrassenProduct::run(const Operands& operands, const Step& step, size_t depth) {
  if (depth == 0) {
    prime_ == 0 ? multiply_bytes(operands, step) : multiply_words(operands, step);
    return;
  }
  const auto quarters = [](const Corners& corners, const int(&signs)[4], size_t height,
                           size_t width) {
    Corners parts;
    for (const Corner& corner : corners) {
      for (size_t i = 0; i < 4; ++i) {
        if (signs[i] == 0) continue;
        parts.push_back({corner.row + (i / 2 * height), corner.column + (i % 2 * width),
                         corner.negative != (signs[i] < 0)});
      }
    }
    return parts;
  };
  size_t prepared_column = 0;
  for (const auto& [of_factors, of_matrix, of_sums] : kStrassenProducts) {
    Step half{step.batch / 2, step.rows / 2, step.columns / 2};
    half.factors = quarters(step.factors, of_factors, half.batch, half.rows);
    half.matrix = quarters(step.matrix, of_matrix, half.rows, half.columns);
    half.sums = quarters(step.sums, of_sums, half.batch, half.columns);
    if (operands.prepared != nullptr && half.matrix.size() > 1) {
      half.matrix = {{0, prepared_column, false}};
      prepared_column += half.columns;
      multiply_bytes({*operands.prepared, operands.factors, operands.sums}, half);
    } else {
      run(operands, half, depth - 1);
    }
  }
}

Rows<const uint8_t> StrassenProduct::add_factors(const Operands& operands, const Step& step) {
  const auto block = [&](const Corner& corner) {
    return from_corner(operands.factors, corner, factor_bytes());
  };
  if (step.factors.size() == 1 && !step.factors[0].negative) return block(step.factors[0]);
  const size_t count = step.rows * factor_bytes() / sizeof(uint64_t);
  const Rows<uint64_t> total{factors_.reserve(device_, step.batch * count), count};
  Rows<const uint64_t> so_far{};
  for (const Corner& corner : step.factors) {
    device_.add_rows({prime_ == 0 ? RowSum::Kind::kXor : RowSum::Kind::kTwoResidues, prime_,
                      corner.negative, step.batch, count, total, so_far,
                      as<const uint64_t>(block(corner))});
    so_far = as<const uint64_t>(total);
  }
  return as<const uint8_t>(total);
}

void StrassenProduct::multiply_bytes(const Operands& operands, const Step& step) {
  std::vector<ByteMatrix> terms;
  std::vector<Rows<uint8_t>> sums;
  terms.reserve(step.matrix.size());
  sums.reserve(step.sums.size());
  for (const Corner& at : step.matrix)
    terms.push_back(operands.matrix.block(at.row, at.column, step.rows, step.columns));
  for (const Corner& at : step.sums) sums.push_back(from_corner(operands.sums, at, 1));
  device_.field_product(terms, step.batch, add_factors(operands, step), sums);
}

// A sum of bytes does not fit the byte that the word product takes, so each block is multiplied by
// itself, and a level costs more than it saves.
void StrassenProduct::multiply_words(const Operands& operands, const Step& step) {
  const Rows<const uint8_t> factors = add_factors(operands, step);
  const auto sums_at = [&](const Corner& at) {
    return as<uint64_t>(from_corner(operands.sums, at, sum_bytes()));
  };
  const bool in_place = step.sums.size() == 1 && !step.sums[0].negative;
  Rows<uint64_t> product = sums_at(step.sums[0]);
  if (!in_place) {
    product = {product_.reserve(device_, step.batch * step.columns), step.columns};
    device_.zero(product.data, step.batch * step.columns * sizeof(uint64_t));
  }
  for (const Corner& at : step.matrix) {
    Rows<const uint32_t> words = as<const uint32_t>(factors);
    if (at.negative) {
      const Rows<uint64_t> negated{negated_.reserve(device_, step.batch * step.rows / 2),
                                   step.rows / 2};
      device_.add_rows({RowSum::Kind::kTwoResidues,
                        prime_,
                        true,
                        step.batch,
                        negated.stride,
                        negated,
                        {},
                        as<const uint64_t>(factors)});
      words = as<const uint32_t>(negated);
    }
    device_.exact_word_product(operands.matrix.block(at.row, at.column, step.rows, step.columns),
                               step.batch, words, as<int64_t>(product));
  }
  if (in_place) return;
  for (const Corner& at : step.sums) {
    device_.add_rows({RowSum::Kind::kInteger, 0, at.negative, step.batch, step.columns, sums_at(at),
                      as<const uint64_t>(sums_at(at)), as<const uint64_t>(product)});
  }
}

}  // namespace blindfetch
