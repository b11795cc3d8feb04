// The field product against ISA-L's erasure coding. Its GF(2^8) has another modulus, so each side
// is checked by its own field's plain multiplication.
#include <isa-l/erasure_code.h>

#include <algorithm>

#include "bench/baselines/baseline.h"
#include "kernels/gf256.h"

namespace blindfetch::bench {
namespace {

constexpr size_t kColumns = 32768;
constexpr size_t kTableBytes = 32;  // for each factor

class Isal final : public Baseline {
 public:
  Isal(Device& cpu, size_t size)
      : cpu_(cpu),
        rows_(size / kColumns),
        bytes_(noise(size)),
        matrix_(cpu.make_matrix(rows_, kColumns)) {
    cpu.write_rows(matrix_, 0, bytes_);
#ifdef __x86_64__
    if (cpu.info().isa == "avx2") {
      update_ = ec_encode_data_update_avx2;
      encode_ = ec_encode_data_avx2;
    }
#endif
  }

  void ask(size_t batch) override {
    batch_ = batch;
    factors_ = noise(batch * rows_);
    for (Bytes* sums : {&ours_, &theirs_, &partial_}) sums->resize(batch * kColumns);
  }

  void run_ours() override {
    std::ranges::fill(ours_, 0);
    const Rows<uint8_t> sums{ours_.data(), kColumns};
    cpu_.field_product({&matrix_, 1}, batch_, {factors_.data(), rows_}, {&sums, 1});
  }

  std::vector<Way> their_ways() override {
    return {{"ec_encode_data_update", [this] { encode(1); }},
            {"ec_encode_data, 8 rows", [this] { encode(8); }},
            {"ec_encode_data, 32 rows", [this] { encode(32); }}};
  }

  bool agree() override {
    for (size_t query = 0; query < batch_; ++query) {
      for (size_t column = query; column < kColumns; column += 4099) {
        uint8_t ours = ours_[(query * kColumns) + column];
        uint8_t theirs = theirs_[(query * kColumns) + column];
        for (size_t row = 0; row < rows_; ++row) {
          const uint8_t factor = factors_[(query * rows_) + row];
          ours ^= gf256::multiply(factor, bytes_[(row * kColumns) + column]);
          theirs ^= gf_mul(factor, bytes_[(row * kColumns) + column]);
        }
        if (ours != 0 || theirs != 0) return false;
      }
    }
    return true;
  }

 private:
  static std::vector<uint8_t*> rows_of(uint8_t* first, size_t count) {
    std::vector<uint8_t*> rows(count);
    for (size_t i = 0; i < count; ++i) rows[i] = first + (i * kColumns);
    return rows;
  }

  // It walks its sources side by side, which is fast for only a few at a time.
  void encode(size_t height) {
    const auto sources = static_cast<int>(height);
    const auto outputs = static_cast<int>(batch_);
    std::ranges::fill(theirs_, 0);
    std::vector<uint8_t*> from = rows_of(bytes_.data(), rows_);
    std::vector<uint8_t*> to = rows_of(height == 1 ? theirs_.data() : partial_.data(), batch_);
    Bytes factors(batch_ * height);
    Bytes tables(factors.size() * kTableBytes);
    for (size_t top = 0; top < rows_; top += height) {
      for (size_t query = 0; query < batch_; ++query) {
        std::copy_n(&factors_[(query * rows_) + top], height, &factors[query * height]);
      }
      ec_init_tables(sources, outputs, factors.data(), tables.data());
      if (height == 1) {
        update_(kColumns, 1, outputs, 0, tables.data(), from[top], to.data());
      } else {
        encode_(kColumns, sources, outputs, tables.data(), &from[top], to.data());
        std::ranges::transform(theirs_, partial_, theirs_.begin(), std::bit_xor<>());
      }
    }
  }

  decltype(&ec_encode_data_update) update_ = ec_encode_data_update;
  decltype(&ec_encode_data) encode_ = ec_encode_data;
  Device& cpu_;
  size_t rows_;
  Bytes bytes_;
  ByteMatrix matrix_;
  size_t batch_ = 0;
  Bytes factors_;
  Bytes ours_;
  Bytes theirs_;
  Bytes partial_;
};

}  // namespace

std::unique_ptr<Baseline> against_isal(Device& cpu, size_t size) {
  return std::make_unique<Isal>(cpu, size);
}

}  // namespace blindfetch::bench
