// The noise bounds of `xpir` and `seal`, against noise measured on the contents that are worst for
// each.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "crypto/rlwe/cipher.h"
#include "kernels/cpu/cpu_device.h"
#include "schemes/rlwe/hypercube/client.h"
#include "schemes/rlwe/seal/params.h"
#include "schemes/rlwe/xpir/params.h"
#include "tests/support/local_server.h"

namespace blindfetch::hypercube {
namespace {

using namespace blindfetch::testing;
using Poly = std::vector<int64_t>;

// A database of one dimension whose plaintexts have coefficients of the greatest size and any sign.
class Trial {
 public:
  // `negative` is called with a row, a column and a coefficient's index.
  Trial(const Variant& variant, const Shape& shape, size_t width,
        const std::function<bool(size_t, size_t, size_t)>& negative)
      : shape_(shape), width_(width), cipher_(shape.rlwe_params.chain()) {
    const size_t degree = shape.rlwe_params.degree;
    std::vector<uint32_t> words(shape.dimensions[0] * width * degree);
    for (size_t i = 0; i < words.size(); ++i) {
      words[i] = (1U << (shape.plaintext_bits - 1)) -
                 (negative(i / degree / width, i / degree % width, i % degree) ? 0 : 1);
    }
    // The last eight bytes of each row give way to its check.
    const BitFields fields{shape.dimensions[0], width * degree, shape.plaintext_bits, 0};
    std::string records(fields.rows * fields.row_bytes(), 0);
    make_cpu_device(1)->pack(fields, {writable_bytes_of(records).data(), fields.row_bytes() - 8},
                             {words.data(), fields.count});
    records.resize(fields.rows * (fields.row_bytes() - 8));
    database_ = build_array(records, fields.row_bytes() - 8);
    params_ = std::make_unique<Params>(variant, database_->manifest(), shape);
    server_ = server_scheme_named(variant.name)
                  .prepare({database_, local_.batcher, {}}, params_->serialize());
  }

  const Params& params() const { return *params_; }

  // The root mean square of the noise in the first `coefficients` of each plaintext of row 0, as a
  // fraction of the modulus. Every query has a new key.
  double measure(size_t queries, size_t coefficients) const {
    const size_t degree = shape_.rlwe_params.degree;
    std::vector<uint32_t> expected(width_ * degree);
    make_cpu_device(1)->unpack(BitFields::top(1, expected.size(), shape_.plaintext_bits),
                               {expected.data(), 0}, {database_->slots().all().data(), 0});
    double squares = 0;
    for (size_t i = 0; i < queries; ++i) {
      const rlwe::SecretKey key = cipher_.make_key();
      const Bytes reply = ask(key);
      for (size_t column = 0; column < width_; ++column) {
        const Secret<uint32_t> phase = cipher_.phase(
            key, ByteView(reply).subspan(column * params_->ciphertext_bytes()), shape_.precision);
        for (size_t k = 0; k < coefficients; ++k) {
          squares += std::pow(static_cast<int32_t>(phase[k] - expected[(column * degree) + k]), 2);
        }
      }
    }
    return std::sqrt(squares / static_cast<double>(queries * width_ * coefficients)) * 0x1p-32;
  }

 private:
  // Selects row 0, which for `seal` is coefficient 0 of the only ciphertext.
  Bytes ask(const rlwe::SecretKey& key) const {
    const std::unique_ptr<Session> session = server_->open(params_->serialize());
    uint64_t scale = selection_message(*params_, 0)[0];
    if (params_->packing().key_bytes > 0) {
      Bytes keys;
      for (const uint32_t exponent : seal::Tree(*params_).exponents) {
        cipher_.write_substitution_key(key, exponent, keys);
        scale = (scale + (scale % 2 * shape_.rlwe_params.modulus())) / 2;
      }
      session->accept(v1::KIND_KEYS, {SharedBytes(keys)});
    }
    Bytes query;
    for (size_t i = 0; i < params_->packing().ciphertexts; ++i) {
      cipher_.encrypt(key, {i == 0 ? scale : 0}, query);
    }
    const auto reply = session->accept(v1::KIND_QUERY, {SharedBytes(query)});
    const SharedBytes part = block_on([&](const Waker& wake) { return reply->poll_part(wake); });
    return {part.begin(), part.end()};
  }

  Shape shape_;
  size_t width_;
  rlwe::Cipher cipher_;
  LocalServer local_;
  SharedDatabase database_;
  std::unique_ptr<Params> params_;
  std::unique_ptr<SchemeServer> server_;
};

constexpr rlwe::Precision kFinest{30, 30};

// What the mask's rounding adds under a real secret, a third of whose coefficients are zero.
double usual_mask_noise(const Params& params) {
  return std::sqrt(params.rlwe_params().degree * 2.0 / 3 / 12) *
         std::ldexp(1, -static_cast<int>(params.shape().precision.mask_bits));
}

double scan_part(const Trial& trial, size_t queries, size_t coefficients) {
  return std::sqrt(std::pow(trial.measure(queries, coefficients), 2) -
                   std::pow(usual_mask_noise(trial.params()), 2));
}

bool coin(size_t, size_t, size_t) {
  static std::mt19937 random(1);
  return random() % 2 == 0;
}

// Errors are independent, so only the size of the coefficients counts, and the bound is exact.
TEST(XpirNoise, MeetsItsBoundOnTheLargestCoefficients) {
  // The widest moduli have so much room that the mask's rounding hides this noise.
  for (const auto& [rlwe_params, bits] :
       {std::pair(xpir::kRlweParams[0], 18U), {xpir::kRlweParams[2], 20U}}) {
    const Trial trial(xpir::kVariant, {rlwe_params, 1, {256}, bits, kFinest}, 2, coin);
    EXPECT_NEAR(scan_part(trial, 8, rlwe_params.degree) / trial.params().scan_noise(), 1, 0.08);
  }
}

// Here a reply's coefficients move together, so a query is about one sample.
TEST(XpirNoise, MeetsItsBoundOnConstantContents) {
  const Trial trial(xpir::kVariant, {xpir::kRlweParams[0], 1, {8}, 19, kFinest}, 1,
                    [](auto...) { return true; });
  EXPECT_NEAR(scan_part(trial, 400, 2048) / trial.params().scan_noise(), 1, 0.15);
}

TEST(ReplyNoise, ComesFromRoundingTheMaskAsItsBoundSays) {
  const Trial trial(xpir::kVariant, {xpir::kRlweParams[0], 1, {2}, 8, {17, 30}}, 4, coin);
  EXPECT_NEAR(trial.measure(8, 2048) / trial.params().mask_noise(), std::sqrt(2.0 / 3), 0.04);
}

// What the levels after the first make of an error that the first adds to both its children.
std::vector<Poly> spread_through_tree(const Poly& error, size_t levels) {
  const size_t degree = error.size();
  const auto moved = [degree](const Poly& poly, size_t times, size_t plus, int64_t sign) {
    Poly result(degree);
    for (size_t i = 0; i < degree; ++i) {
      const size_t power = ((i * times) + plus) % (2 * degree);
      result[power % degree] = power < degree ? sign * poly[i] : -sign * poly[i];
    }
    return result;
  };
  std::vector<Poly> nodes{error, moved(error, 1, (2 * degree) - 1, -1)};
  for (size_t step = 2; step < size_t{1} << levels; step *= 2) {
    for (size_t j = 0; j < step; ++j) {
      const Poly image = moved(nodes[j], (degree / step) + 1, 0, 1);
      Poly difference = nodes[j];
      for (size_t i = 0; i < degree; ++i) {
        difference[i] -= image[i];
        nodes[j][i] += image[i];
      }
      nodes.push_back(moved(difference, 1, (2 * degree) - step, 1));
    }
  }
  return nodes;
}

// Each column lines up with one direction of the first level's error, so that all rows push
// coefficient 0 the same way. That level has 3/4 of the bound's variance, signs alone reach 2/pi
// of it, and a leaf's error fills half its coefficients. That leaves 0.49 of the deviation, before
// the margin for a key's strongest frequency.
TEST(SealNoise, NearsItsBoundOnContentsThatLineUpWithTheTree) {
  const rlwe::RlweParams rlwe_params = seal::kRlweParams[0];
  constexpr size_t kWidth = 12;
  std::mt19937 random(2);
  std::vector<std::vector<Poly>> leaves;
  for (size_t column = 0; column < kWidth; ++column) {
    Poly direction(rlwe_params.degree);
    for (int64_t& value : direction) value = static_cast<int64_t>(random() % 2001) - 1000;
    leaves.push_back(spread_through_tree(direction, 6));
  }
  const Shape shape{rlwe_params, 1, {64}, 16, kFinest};
  const Trial aligned(seal::kVariant, shape, kWidth, [&](size_t row, size_t column, size_t k) {
    return k == 0 || leaves[column][row][rlwe_params.degree - k] > 0;
  });
  const double bound = aligned.params().scan_noise() / std::sqrt(seal::kSpectralPeak);
  const double worst = scan_part(aligned, 60, 1) / bound;
  EXPECT_NEAR(worst, 0.49, 0.12);

  // Other contents see only the average over the rows, in which the tree's errors do not agree.
  const Trial usual(seal::kVariant, shape, 2, coin);
  EXPECT_NEAR(scan_part(usual, 20, rlwe_params.degree) / bound, std::sqrt(1.5 / 64), 0.025);
  const Trial constant(seal::kVariant, shape, 1, [](auto...) { return true; });
  EXPECT_LT(constant.measure(20, rlwe_params.degree) / bound, 1);
}

}  // namespace
}  // namespace blindfetch::hypercube
