#include "kernels/cpu/scattered_sums.h"

#include <algorithm>

#include "base/allocation.h"
#include "base/sizes.h"

namespace blindfetch::cpu {
namespace {

constexpr size_t kBatch = 1024;
constexpr size_t kMostLinesAhead = 4;

Allocation allocate_words(size_t count) { return allocate_aligned(count * sizeof(uint32_t)); }

}  // namespace

// Terms lie a line more than their size apart, or they would all share one set of each cache.
ScatteredSums::ScatteredSums(const IsaKernels& isa, const RingView& ring, size_t factors,
                             size_t sums)
    : isa_(isa),
      ring_(ring),
      factor_words_(4 * factors * kLineWords),
      line_words_(factor_words_ + (2 * sums * kLineWords)),
      term_words_(ring.poly_words() + kLineWords),
      lines_(allocate_words(ring.poly_words() / kLineWords * line_words_)),
      waiting_(allocate_words((kBatch + kScatterAhead) * term_words_)) {}

uint32_t* ScatteredSums::factors_at(size_t line) const {
  return lines_.data<uint32_t>() + (line * line_words_);
}

uint32_t* ScatteredSums::sums_at(size_t line) const { return factors_at(line) + factor_words_; }

void ScatteredSums::set_factor(size_t index, const Polys& pair) {
  const size_t words = ring_.poly_words();
  for (size_t at = 0; at < words; at += kLineWords) {
    uint32_t* to = factors_at(at / kLineWords) + (4 * index * kLineWords);
    for (size_t half = 0; half < 2; ++half) {
      to = std::copy_n(pair.at(half, 0) + at, kLineWords, to);
      to = std::copy_n(pair.at(half, 0) + words + at, kLineWords, to);
    }
  }
}

uint32_t* ScatteredSums::add(const ScatterTerm& term) {
  if (terms_.size() == kBatch) apply();
  terms_.push_back(term);
  return waiting_.data<uint32_t>() + ((terms_.size() - 1) * term_words_);
}

void ScatteredSums::take(size_t first, const Polys& to) {
  apply();
  for (size_t at = 0; at < ring_.poly_words(); at += kLineWords) {
    uint32_t* sum = sums_at(at / kLineWords) + (2 * first * kLineWords);
    for (size_t i = 0; i < 2 * to.columns; ++i, sum += kLineWords) {
      std::copy_n(sum, kLineWords, to.at(i % 2, i / 2) + at);
      std::fill_n(sum, kLineWords, 0);
    }
  }
}

void ScatteredSums::apply() {
  if (terms_.empty()) return;
  const size_t lines = ring_.poly_words() / kLineWords;
  const size_t ahead =
      std::min(divide_up(line_words_ / kLineWords, terms_.size()), kMostLinesAhead);
  for (size_t line = 0; line < lines; ++line) {
    const size_t at = line * kLineWords;
    isa_.scatter({terms_.data(), terms_.size(), waiting_.data<uint32_t>() + at, term_words_,
                  factors_at(line), sums_at(line), ring_.primes[at / ring_.degree()].value,
                  factors_at((line + 1) % lines), ahead});
  }
  terms_.clear();
}

}  // namespace blindfetch::cpu
