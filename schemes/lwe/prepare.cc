// Each group of N columns is prepared in one square of N polynomials, which is transposed in place
// whenever the next step runs along the other axis. docs/how-it-works/lwe.md numbers the steps.
#include "schemes/lwe/prepare.h"

#include <algorithm>

#include "base/error.h"
#include "crypto/rlwe/monomials.h"
#include "kernels/buffer.h"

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
  Packer(Device& device, const Params& params, size_t most_groups)
      : device_(device),
        tables_(device, ring()),
        ring_(tables_.view()),
        params_(params),
        constants_(
            monomial_factors(device, kPrimes, ring_, {{-1}, {-int32_t{kDegree}}, {1, kDegree}})),
        keys_(device, key_polynomials(params, kFactorWords)),
        rows_(device, params.blocks() * kFactorWords),
        powers_(device, signed_powers()),
        to_automorphisms_(device, by_position(negated)),
        to_packing_(device, by_position([](uint32_t u) {
                      return negated(kRotation * power_mod(u, kDegree - 1, kOrder) % kOrder);
                    })),
        twisted_(device, 2 * kFactorWords),
        digits_(device, most_groups * kFactorWords),
        mask_words_(device, most_groups * kDegree),

        squares_(device, most_groups * kSquareWords) {
    const Polys keys = Polys::list(key(0), 2, kFactorWords);
    scale(keys, keys, kMinusOne);
    device_.make_factors(ring_, keys);
  }

  // Sets the bucket whose rows `add_rows` is given.
  void start_bucket(uint64_t bucket) {
    const std::vector<uint32_t> polys = row_polynomials(params_, bucket, kFactorWords);
    device_.upload(rows_.data(), bytes_of(polys));
    device_.wait();
    // Conjugating the few public polynomials spares conjugating every column.
    const Polys rows = Polys::grid(rows_.data(), params_.blocks(), 1, kFactorWords, 0);
    device_.automorphism(ring_, rows, rows, powers_.data() + 1);
    scale(rows, rows, kInverseDegree);
    device_.make_factors(ring_, rows);
  }

  // Step 1, for some columns of a slab of rows. `offset` is where the slab's first column lies
  // among those of the squares.
  void add_rows(const ByteMatrix& slab, uint64_t first_row, const Stripe& columns,
                uint64_t offset) {
    const size_t block = first_row / kDegree;
    device_.column_product(
        ring_, Polys::list(hash_of(offset + columns.first_column), columns.columns, kStride), slab,
        columns.first_column,
        Polys::list(rows_.data() + (block * kFactorWords), params_.blocks() - block, kFactorWords),
        block == 0 ? Output::kAssign : Output::kAdd);
  }

  // Step 1, for columns of the squares that hold only zeros.
  void add_zeros(const Stripe& columns) {
    device_.zero(hash_of(columns.first_column), columns.columns * kStride * sizeof(uint32_t));
  }

  // The groups that `finish` works on, among the squares.
  void select(size_t first, size_t groups) {
    first_ = first;
    groups_ = groups;
  }

  // Does the remaining steps, and writes the results to a tile and its metadata, starting at their
  // group `first_group`.
  void finish(ByteMatrix& packing, ByteSpan metadata, size_t first_group) {
    const size_t column = first_group * kDegree;
    form_automorphism_terms();
    fold_rotations();
    fold_conjugation(metadata.subspan(digit_bytes(column), digit_bytes(groups_ * kDegree)),
                     metadata.subspan(digit_bytes(packing.columns) + (column * sizeof(uint32_t)),
                                      groups_ * kDegree * sizeof(uint32_t)));
    write_packing_rows(packing, column);
  }

 private:
  enum Constant : uint8_t { kMinusOne, kMinusDegree, kInverseDegree };

  uint32_t* key(size_t index) const { return keys_.data() + (index * kFactorWords); }
  uint32_t* hash_of(size_t column) const { return squares_.data() + (column * kStride); }

  void scale(const Polys& to, const Polys& from, Constant constant) {
    device_.multiply(ring_, to, from, {constants_.data() + (constant * kFactorWords)},
                     Output::kAssign);
  }

  Polys all() const {
    return Polys::grid(squares_.data() + (first_ * kSquareWords), groups_, kDegree, kSquareWords,
                       kStride);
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

  // Step 2. Leaves A_c at the position of c.
  void form_automorphism_terms() {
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
  void fold_conjugation(ByteSpan digits_to, ByteSpan mask_to) {
    const Polys digit = term(kConjugation, 1);
    const Polys mask = term(1, 1);
    take_digit(digit);
    device_.multiply(ring_, mask, digit, {key(1)}, Output::kAdd);

    const Polys kept = Polys::grid(digits_.data(), groups_, 1, kFactorWords, 0);
    scale(kept, digit, kMinusOne);
    device_.make_factors(ring_, kept);

    device_.inverse_ntt(ring_, mask);
    device_.switch_modulus(ring_, Polys::grid(mask_words_.data(), groups_, 1, kDegree, 0), mask,
                           32);
    device_.download(digits_to, digits_.data());
    device_.download(mask_to, mask_words_.data());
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
  DeviceRing tables_;
  RingView ring_;
  const Params& params_;
  Buffer<uint32_t> constants_;
  Buffer<uint32_t> keys_;  // -w_g and -w_h
  Buffer<uint32_t> rows_;  // T_h(a_t) / N for each block of one bucket
  Buffer<uint32_t> powers_;
  Buffer<uint32_t> to_automorphisms_;  // -u
  Buffer<uint32_t> to_packing_;        // -g / u
  Buffer<uint32_t> twisted_;
  Buffer<uint32_t> digits_;
  Buffer<uint32_t> mask_words_;

  Buffer<uint32_t> squares_;
  size_t first_ = 0;
  size_t groups_ = 0;
};

// Makes tiles in sweeps over the database, each for as many columns as there is memory for.
class Sweeps {
 public:
  Sweeps(MemoryManager& memory_manager, const Matrix& matrix, const TileSink& sink)
      : memory_manager_(memory_manager),
        matrix_(matrix),
        params_(matrix.params),
        sink_(sink),
        // A step of `fold_rotations` has four transforms a group, so a large device takes many
        // groups at once.
        at_once_(std::max<size_t>(1, memory_manager.device().info().parallel_transforms / 4)),
        // Each slab costs a pass over the hashes. A CPU hides that behind its transforms, and pays
        // more for the fresh pages of a tall slab.
        slab_rows_((memory_manager.is_gpu() ? 8 : 4) * kDegree) {}

  void run(std::span<const Stripe> ranges) {
    uint64_t groups = 0;
    for (const Stripe& range : ranges) groups += range.columns / kDegree;
    uint64_t work = groups * kDegree * kFinishingWork;
    for (const Stripe& range : ranges) {
      for (const BucketPiece& piece : matrix_.pieces_of(range)) {
        work += piece.columns.columns * params_.rows();
      }
    }
    Preparation progress(work, sink_.yield);
    const uint64_t each =
        (kSquareWords * sizeof(uint32_t)) + (std::min(slab_rows_, params_.rows()) * kDegree);
    const uint64_t sweeps =
        divide_up(groups, std::max<uint64_t>(1, memory_manager_.preparing_bytes() / each));
    // A bucket is read by itself, so there a wider sweep would only take memory.
    const uint64_t widest = params_.buckets() > 1 ? 0 : divide_up(groups, sweeps) * kDegree;
    while (!ranges.empty()) {
      Stripe swept = ranges[0];
      size_t count = 1;
      for (; count < ranges.size() && swept.columns + ranges[count].columns <= widest &&
             ranges[count].first_column == swept.first_column + swept.columns;
           ++count) {
        swept.columns += ranges[count].columns;
      }
      sweep(swept, ranges.first(count), progress);
      ranges = ranges.subspan(count);
    }
  }

 private:
  static constexpr uint64_t kFinishingWork = 2 * kPackingRows;  // a column's, in rows of step 1

  void sweep(const Stripe& swept, std::span<const Stripe> ranges, Preparation& progress) {
    Packer packer(memory_manager_.device(), params_, swept.columns / kDegree);
    uint64_t filled = 0;
    for (const BucketPiece& piece : matrix_.pieces_of(swept)) {
      hash_columns(piece, packer, progress);
      filled += piece.columns.columns;
    }
    if (filled < swept.columns) packer.add_zeros({filled, swept.columns - filled});
    for (const Stripe& range : ranges) {
      ByteMatrix packing{sink_.open(), kPackingRows, range.columns};
      Bytes metadata(digit_bytes(range.columns) + (range.columns * sizeof(uint32_t)));
      const size_t begin = (range.first_column - swept.first_column) / kDegree;
      for (size_t done = 0; done < range.columns / kDegree; done += at_once_) {
        const size_t count = std::min(at_once_, (range.columns / kDegree) - done);
        packer.select(begin + done, count);
        packer.finish(packing, metadata, done);
        progress.advance(count * kDegree * kFinishingWork);
      }
      sink_.close(std::move(metadata));
    }
  }

  void hash_columns(const BucketPiece& piece, Packer& packer, Preparation& progress) {
    Device& device = memory_manager_.device();
    const uint64_t columns = piece.columns.columns;
    packer.start_bucket(piece.bucket);
    ByteMatrix slab;
    for (uint64_t top = 0; top < params_.rows(); top += slab_rows_) {
      if (const size_t rows = std::min(slab_rows_, params_.rows() - top); rows != slab.rows) {
        slab = {};
        slab = device.make_matrix(rows, columns);
      }
      load_rows(device, *matrix_.buckets[piece.bucket], matrix_.slot_view(), piece.columns, top,
                slab, sink_.yield);
      for (uint64_t done = 0; done < columns; done += at_once_ * kDegree) {
        const uint64_t count = std::min(at_once_ * kDegree, columns - done);
        packer.add_rows(slab, top, {done, count}, piece.offset);
        progress.advance(count * slab.rows);
      }
    }
  }

  MemoryManager& memory_manager_;
  const Matrix& matrix_;
  const Params& params_;
  const TileSink& sink_;
  size_t at_once_;
  uint64_t slab_rows_;  // that are loaded at a time
};

}  // namespace

TileSpec packing_spec(MemoryManager& memory_manager, const Matrix& matrix,
                      std::vector<Stripe> ranges, size_t tile_bytes) {
  TileSpec spec{{}, tile_bytes};
  append(spec.key, matrix.params.seed());
  append_le(spec.key, matrix.params.shape().overlap);
  append(spec.key, bytes_of(ranges));
  for (const Stripe& range : ranges) {
    spec.sizes.push_back(memory_manager.device().matrix_bytes(kPackingRows, range.columns));
  }
  spec.make = [&memory_manager, matrix, ranges = std::move(ranges)](size_t first, size_t count,
                                                                    const TileSink& sink) {
    Sweeps(memory_manager, matrix, sink).run(std::span(ranges).subspan(first, count));
  };
  return spec;
}

}  // namespace blindfetch::lwe
