// Each column of the replies is a word of one Reed-Solomon code, and all have their errors in the
// same places. So one locator, a polynomial whose roots are the liars' points, must cancel the
// syndromes of every column, and a basis of those is enough to solve for it.
#include "schemes/multiserver/goldberg/liars.h"

#include <algorithm>

namespace blindfetch::goldberg {
namespace {

using Element = Field::Element;
using Vector = std::vector<Element>;
using Matrix = std::vector<Vector>;

Element dot(const Field& field, const Vector& a, const Vector& b) {
  Element sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum = field.add(sum, field.multiply(a[i], b[i]));
  return sum;
}

void subtract_multiple(const Field& field, Vector& from, const Vector& row, Element factor) {
  for (size_t i = 0; i < from.size(); ++i) {
    from[i] = field.subtract(from[i], field.multiply(factor, row[i]));
  }
}

// Check j weighs reply i by x_i^j over the product of x_i - x for the other points x.
Matrix parity_checks(const Field& field, std::span<const Element> points, size_t count) {
  Matrix checks(count, Vector(points.size()));
  for (size_t i = 0; i < points.size(); ++i) {
    Element product = 1;
    for (const Element other : points) {
      if (other != points[i]) product = field.multiply(product, field.subtract(points[i], other));
    }
    Element weight = field.inverse(product);
    for (Vector& check : checks) {
      check[i] = weight;
      weight = field.multiply(weight, points[i]);
    }
  }
  return checks;
}

// A basis of the columns' syndromes. It keeps the sums of checks that every column so far has
// passed: a column that fails one has a new syndrome, and leaves one sum fewer.
class Syndromes {
 public:
  Syndromes(const Field& field, const Matrix& checks)
      : field_(field), checks_(checks), passed_(checks) {}

  const Matrix& basis() const { return basis_; }

  void add(const std::vector<Bytes>& pieces) {
    for (size_t next = 0; next < passed_.size();) {
      Bytes sums(pieces[0].size());
      for (size_t i = 0; i < pieces.size(); ++i) {
        field_.multiply_add(sums, pieces[i], passed_[next][i]);
      }
      const auto failed = std::ranges::find_if(sums, [](uint8_t byte) { return byte != 0; });
      if (failed == sums.end()) {
        ++next;
        continue;
      }
      const size_t index = static_cast<size_t>(failed - sums.begin()) / field_.element_bytes();
      Vector column(pieces.size());
      for (size_t i = 0; i < pieces.size(); ++i) column[i] = field_.at(pieces[i], index);
      add_column(column, next);
    }
  }

 private:
  void add_column(const Vector& column, size_t failed) {
    Vector& syndrome = basis_.emplace_back();
    for (const Vector& check : checks_) syndrome.push_back(dot(field_, check, column));
    const Vector gone = std::move(passed_[failed]);
    passed_.erase(passed_.begin() + static_cast<ptrdiff_t>(failed));
    const Element scale = field_.inverse(dot(field_, gone, column));
    for (Vector& sum : passed_) {
      subtract_multiple(field_, sum, gone, field_.multiply(dot(field_, sum, column), scale));
    }
  }

  const Field& field_;
  Matrix checks_;
  Matrix passed_;
  Matrix basis_;
};

// Gauss and Jordan's elimination. Returns the column of each row's leading 1.
std::vector<size_t> eliminate(const Field& field, Matrix& rows) {
  std::vector<size_t> leads;
  for (size_t column = 0; column < rows[0].size(); ++column) {
    const auto rest = rows.begin() + static_cast<ptrdiff_t>(leads.size());
    const auto pivot =
        std::find_if(rest, rows.end(), [&](const Vector& row) { return row[column] != 0; });
    if (pivot == rows.end()) continue;
    std::iter_swap(rest, pivot);
    const Element scale = field.inverse((*rest)[column]);
    for (Element& value : *rest) value = field.multiply(value, scale);
    for (Vector& row : rows) {
      if (&row != &*rest) subtract_multiple(field, row, *rest, row[column]);
    }
    leads.push_back(column);
  }
  return leads;
}

// The monic polynomial of least degree that cancels every run of each syndrome, less its leading 1,
// if there is only one.
std::optional<Vector> least_locator(const Field& field, const Matrix& syndromes) {
  for (size_t degree = syndromes.size(); degree < syndromes[0].size(); ++degree) {
    Matrix runs;
    for (const std::span<const Element> syndrome : syndromes) {
      for (size_t start = 0; start + degree < syndrome.size(); ++start) {
        const auto run = syndrome.subspan(start, degree + 1);
        runs.emplace_back(run.begin(), run.end());
      }
    }
    const std::vector<size_t> leads = eliminate(field, runs);
    if (leads.back() == degree) continue;
    if (leads.size() < degree) return std::nullopt;
    Vector locator(degree);
    for (size_t i = 0; i < degree; ++i) locator[i] = field.subtract(0, runs[i][degree]);
    return locator;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::vector<size_t>> find_liars(const Field& field, std::span<const Element> points,
                                              std::span<const ByteSource> replies, size_t needed) {
  constexpr uint64_t kPieceBytes = 64 * kKiB;
  std::vector<size_t> liars;
  if (points.size() == needed) return liars;
  Syndromes syndromes(field, parity_checks(field, points, points.size() - needed));
  std::vector<Bytes> pieces(replies.size());
  for (uint64_t offset = 0; offset < replies[0].size; offset += kPieceBytes) {
    const uint64_t size = std::min(kPieceBytes, replies[0].size - offset);
    for (size_t i = 0; i < replies.size(); ++i) pieces[i] = replies[i].slice(offset, size).all();
    syndromes.add(pieces);
  }
  if (syndromes.basis().empty()) return liars;
  const std::optional<Vector> locator = least_locator(field, syndromes.basis());
  if (!locator) return std::nullopt;
  for (size_t i = 0; i < points.size(); ++i) {
    Element value = 1;
    for (size_t power = locator->size(); power-- > 0;) {
      value = field.add(field.multiply(value, points[i]), (*locator)[power]);
    }
    if (value == 0) liars.push_back(i);
  }
  if (liars.size() < locator->size()) return std::nullopt;
  return liars;
}

}  // namespace blindfetch::goldberg
