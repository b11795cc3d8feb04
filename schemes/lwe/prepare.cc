// Each group of N columns is prepared in one square of N polynomials, which is transposed in place
// whenever the next step runs along the other axis. docs/lwe.md numbers the steps.
#include "schemes/lwe/prepare.h"

#include <algorithm>

#include "base/error.h"
#include "schemes/crypto/monomials.h"

namespace blindfetch::lwe {
namespace {

constexpr uint32_t kOrder = 2 * kDegree;     // of the roots of unity
constexpr size_t kStride = kPolyWords + 16;  // padded to spread over the cache's sets
constexpr size_t kSquareWords = kDegree * kStride;

uint32_t negated(uint32_t exponent) { return kOrder - exponent; }

// exponent(u) for the polynomial at each position, where u is that position's own exponent.
template <class Exponent>
std::vector<uint32_t> by_position(Exponent exponent) {
  std::vector<uint32_t> exponents(kDegree);
  for (size_t i = 0; i < kDegree; ++i) exponents[i] = exponent(ring().exponent_at(i));
  return exponents;
}

// g^j and -g^j for each j below N / 2.
std::vector<uint32_t> signed_powers() {
  std::vector<uint32_t> powers;
  for (uint32_t power = 1; powers.size() < kDegree; power = power * kRotation % kOrder) {
    powers.insert(powers.end(), {power, negated(power)});
  }
  return powers;
}

class Packer {
 public:
  Packer(Device& device, const RingView& ring, const Params& params, size_t most_groups)
      : device_(device),
        ring_(ring),
        blocks_(params.blocks()),
        constants_(
            monomial_factors(device, lwe::ring(), ring, {{-1}, {-int32_t{kDegree}}, {1, kDegree}})),
        public_(device, public_polynomials(params, kFactorWords)),
        powers_(device, signed_powers()),
        to_automorphisms_(device, by_position(negated)),
        to_packing_(device, by_position([](uint32_t u) {
                      return negated(kRotation * power_mod(u, kDegree - 1, kOrder) % kOrder);
                    })),
        twisted_(device, 2 * kFactorWords),
        mask_words_(device, most_groups * kDegree),
        mask_bytes_(device, most_groups * mask_bytes(kDegree)),
        squares_(device, most_groups * kSquareWords) {
    // Conjugating the few public polynomials spares conjugating every column.
    const Polys rows = Polys::grid(public_.data(), blocks_, 1, kFactorWords, 0);
    device_.automorphism(ring_, rows, rows, powers_.data() + 1);
    scale(rows, rows, kInverseDegree);
    const Polys keys = Polys::list(key(0), 2, kFactorWords);
    scale(keys, keys, kMinusOne);
    device_.make_factors(ring_, Polys::list(public_.data(), blocks_ + 2, kFactorWords));
  }

  void run(PreparedStripe& stripe, size_t first_group, size_t groups) {
    groups_ = groups;
    form_automorphism_terms(stripe.data, first_group * kDegree);
    fold_rotations();
    fold_conjugation(stripe, first_group);
    write_packing_rows(stripe.packing, first_group * kDegree);
  }

 private:
  enum Constant : uint8_t { kMinusOne, kMinusDegree, kInverseDegree };

  uint32_t* key(size_t index) const { return public_.data() + ((blocks_ + index) * kFactorWords); }

  void scale(const Polys& to, const Polys& from, Constant constant) {
    device_.multiply(ring_, to, from, {constants_.data() + (constant * kFactorWords)},
                     Output::kAssign);
  }

  Polys all() const {
    return Polys::grid(squares_.data(), groups_, kDegree, kSquareWords, kStride);
  }

  // A_c of every group; with two columns, A_-c beside it.
  Polys term(uint32_t c, size_t columns) const {
    uint32_t* first = all().at(0, ring().position_of(c));
    return {first, groups_, columns, kSquareWords,
            all().at(0, ring().position_of(negated(c))) - first};
  }

  void take_digit(const Polys& polys) {
    device_.inverse_ntt(ring_, polys);
    device_.round_to_digit(ring_, polys, kGadget);
    device_.ntt(ring_, polys);
  }

  // Steps 1 and 2. Leaves A_c at the position of c.
  void form_automorphism_terms(const ByteMatrix& data, size_t first_column) {
    device_.column_product(ring_, all(), data, first_column,
                           Polys::list(public_.data(), blocks_, kFactorWords));
    device_.transpose(ring_, all());
    device_.ntt(ring_, all());
    device_.transpose(ring_, all());
    device_.automorphism(ring_, all(), all(), to_automorphisms_.data());
    device_.transpose(ring_, all());
  }

  // Step 3, both signs side by side. Leaves d_c in the place of A_gc.
  void fold_rotations() {
    const std::vector<uint32_t> powers = signed_powers();
    // A factor's values and its quotients are two rows, which move alike.
    const Polys twisted = Polys::grid(twisted_.data(), 2, 2, kPolyWords, kFactorWords);
    const Polys rotation_key = Polys::grid(key(0), 2, 2, kPolyWords, 0);
    for (size_t j = (kDegree / 2) - 1; j-- > 0;) {
      const Polys digits = term(powers[2 * (j + 1)], 2);
      take_digit(digits);
      device_.automorphism(ring_, twisted, rotation_key, powers_.data() + (2 * j));
      device_.multiply(ring_, term(powers[2 * j], 2), digits,
                       Polys::list(twisted_.data(), 2, kFactorWords), Output::kAdd);
    }
  }

  // The end of step 3. Takes -d_h and A_1 out of the square.
  void fold_conjugation(PreparedStripe& stripe, size_t first_group) {
    const Polys digit = term(kConjugation, 1);
    const Polys mask = term(1, 1);
    take_digit(digit);
    device_.multiply(ring_, mask, digit, {key(1)}, Output::kAdd);

    const Polys kept = Polys::grid(stripe.last_digits.data() + (first_group * kFactorWords),
                                   groups_, 1, kFactorWords, 0);
    scale(kept, digit, kMinusOne);
    device_.make_factors(ring_, kept);

    device_.inverse_ntt(ring_, mask);
    device_.switch_modulus(ring_, Polys::grid(mask_words_.data(), groups_, 1, kDegree, 0), mask,
                           kMaskBits);
    device_.pack(BitFields::top(1, groups_ * kDegree, kMaskBits), {mask_bytes_.data(), 0},
                 {mask_words_.data(), 0});
    device_.download(ByteSpan(stripe.mask)
                         .subspan(mask_bytes(first_group * kDegree), mask_bytes(groups_ * kDegree)),
                     mask_bytes_.data());
    device_.wait();
    for (size_t group = 0; group < groups_; ++group) {
      device_.zero(digit.at(group, 0), kPolyWords * sizeof(uint32_t));
      device_.zero(mask.at(group, 0), kPolyWords * sizeof(uint32_t));
    }
  }

  // Steps 4 and 5.
  void write_packing_rows(ByteMatrix& packing, size_t first_column) {
    device_.transpose(ring_, all());
    device_.automorphism(ring_, all(), all(), to_packing_.data());
    device_.inverse_ntt(ring_, all());
    device_.transpose(ring_, all());
    scale(all(), all(), kMinusDegree);
    device_.inverse_ntt(ring_, all());
    if (!device_.write_planes(ring_, packing, first_column, all())) {
      // Entries would have to reach 13 deviations, so this points to a faulty device.
      fail(ErrorKind::kDevice, "the lwe packing matrix does not fit 32 bits");
    }
  }

  Device& device_;
  RingView ring_;
  size_t blocks_;
  Buffer<uint32_t> constants_;
  Buffer<uint32_t> public_;  // T_h(a_t) / N for each block, then -w_g and -w_h
  Buffer<uint32_t> powers_;
  Buffer<uint32_t> to_automorphisms_;  // -u
  Buffer<uint32_t> to_packing_;        // -g / u
  Buffer<uint32_t> twisted_;
  Buffer<uint32_t> mask_words_;
  Buffer<uint8_t> mask_bytes_;
  Buffer<uint32_t> squares_;
  size_t groups_ = 0;
};

}  // namespace

PreparedStripe prepare_stripe(Device& device, const RingView& ring, const Params& params,
                              ByteMatrix data, Preparation& progress) {
  const size_t columns = data.columns;
  const size_t groups = columns / kDegree;
  PreparedStripe stripe{std::move(data), device.make_matrix(kPackingRows, columns),
                        Buffer<uint32_t>(device, groups * kFactorWords),
                        Bytes(mask_bytes(columns))};
  // A step of the chain has four transforms a group, so a large device takes many groups at once.
  const DeviceInfo info = device.info();
  const size_t at_once =
      std::clamp<size_t>(std::min(info.parallel_transforms / 4,
                                  info.scratch_bytes / (kSquareWords * sizeof(uint32_t))),
                         1, groups);
  Packer packer(device, ring, params, at_once);
  for (size_t first = 0; first < groups; first += at_once) {
    const size_t count = std::min(at_once, groups - first);
    packer.run(stripe, first, count);
    progress.advance(prepare_work(params, count * kDegree));
  }
  return stripe;
}

}  // namespace blindfetch::lwe
