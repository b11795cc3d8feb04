// The ciphertexts that unfolding gives: their bits, and their noise against its bound.
#include "schemes/rlwe/fold/unfold.h"

#include <gtest/gtest.h>

#include <complex>
#include <numbers>

#include "crypto/rlwe/small_polys.h"
#include "kernels/cpu/cpu_device.h"
#include "schemes/api/elements.h"
#include "schemes/rlwe/fold/client.h"
#include "schemes/rlwe/fold/params.h"
#include "tests/support/databases.h"

namespace blindfetch::fold {
namespace {

using Complex = std::complex<double>;

// The greatest magnitude of a polynomial at the roots of X^(its length) - e^(i * angle).
double peak(const std::vector<Complex>& poly, double angle = std::numbers::pi) {
  if (poly.size() == 1) return std::abs(poly[0]);
  double most = 0;
  for (const double half : {angle / 2, (angle / 2) + std::numbers::pi}) {
    const Complex root = std::polar(1.0, half);
    std::vector<Complex> reduced(poly.size() / 2);
    for (size_t i = 0; i < reduced.size(); ++i)
      reduced[i] = poly[i] + (root * poly[reduced.size() + i]);
    most = std::max(most, peak(reduced, half));
  }
  return most;
}

// Reads the first two primes alone, which hold any of these phases times kPlainModulus.
class Reader {
 public:
  Reader(size_t degree, const Secret<int8_t>& secret)
      : ring_(degree, std::span(kPrimes).first(2)), secret_(2 * ring_.poly_words()) {
    add_small(ring_, secret_.data(), secret);
    cpu_->ntt(ring_.view(), {secret_.data()});
    cpu_->make_factors(ring_.view(), {secret_.data()});
  }

  std::vector<int64_t> read(const Polys& ciphertexts, size_t column) {
    const RingView ring = ring_.view();
    std::vector<uint32_t> phase(ciphertexts.at(1, column),
                                ciphertexts.at(1, column) + ring.poly_words());
    cpu_->multiply(ring, {phase.data()}, {ciphertexts.at(0, column)}, {secret_.data()},
                   Output::kAdd);
    cpu_->inverse_ntt(ring, {phase.data()});
    const auto scaled = [&](size_t prime, size_t i) {
      return static_cast<uint32_t>(uint64_t{phase[(prime * ring.degree()) + i]} * kPlainModulus %
                                   kPrimes[prime]);
    };
    std::vector<int64_t> values(ring.degree());
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = ring.pair.centred(scaled(0, i), scaled(1, i));
    return values;
  }

 private:
  std::unique_ptr<HostMemoryDevice> cpu_ = make_cpu_device(1);
  Ring ring_;
  std::vector<uint32_t> secret_;
};

bool column_is_set(const Columns& columns, const std::vector<int64_t>& noisy, size_t wanted) {
  constexpr int64_t kModulus = kPlainModulus;
  std::vector<uint32_t> values(noisy.size());
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<uint32_t>(((noisy[i] % kModulus) + kModulus) % kModulus);
  make_cpu_device(1)->ntt(columns.ring().view(), {values.data()});
  bool is_set = false;
  columns.for_each_run([&](size_t column, size_t /*place*/, size_t start) {
    is_set |= column == wanted && values[start] != 0;
  });
  return is_set;
}

class Unfolding : public ::testing::TestWithParam<size_t> {};
INSTANTIATE_TEST_SUITE_P(Depth, Unfolding, ::testing::Range<size_t>(0, 5));

TEST_P(Unfolding, GivesTheRootsChildrenWithLessNoiseThanTheBound) {
  const size_t depth = GetParam();
  const uint64_t slots = depth == 0 ? 4000 : 1 << 15;
  const Params params =
      Params::choose(testing::shaped(slots, 256),
                     {.given = {{kAggregationOption, 1}, {fold::kDepthOption, depth}}});
  ASSERT_EQ(params.shape().depth, depth);
  const uint64_t element = slots * 5 / 7;
  const QueryGenerator generator(params);
  const SharedBytes keys(generator.keys());
  Bytes message;
  generator.ask(element, message);
  const auto cpu = make_cpu_device(1);
  Unfolder unfolder(*cpu, params);
  const Polys string = unfolder.unfold(std::array{Query{0, SharedBytes(message), keys}});

  const Tree top(params.tree().level(0)[0].bits, params.top_level());
  const Secret<uint32_t> ones = top.fold(element / params.shape().period);
  const Columns columns(params.shape());
  Reader reader(params.shape().degree, generator.secret().ternary);
  double root = 1;
  for (const Tree::Node& child : top.level(top.depth())) {
    double most = 0;
    for (size_t bit = child.offset; bit < child.offset + child.length(); ++bit) {
      const std::vector<int64_t> noisy = reader.read(string, bit);
      EXPECT_EQ(column_is_set(columns, noisy, element % params.shape().period),
                std::ranges::count(ones, bit) == 1);
      most = std::max(most, peak({noisy.begin(), noisy.end()}));
    }
    root *= most;
  }
  const double bound = params.noise() / kPlainModulus / std::sqrt(params.shape().degree) /
                       static_cast<double>(params.groups() * params.group_rows());
  EXPECT_LT(root, bound);
  // Each leaf that still shows in the noise has a peak of about an eighth of its bound.
  EXPECT_GT(root, bound / std::pow(16, 1 << depth));
}

}  // namespace
}  // namespace blindfetch::fold
