// The XOR product against M4RI's multiplication over GF(2).
#include <m4ri/m4ri.h>

#include <cstring>

#include "bench/baselines/baseline.h"

namespace blindfetch::bench {
namespace {

constexpr size_t kBitColumns = 8192;

using BitMatrix = std::unique_ptr<mzd_t, decltype([](mzd_t* matrix) { mzd_free(matrix); })>;

// Its rows are little-endian words, so their bits lie as ours do.
BitMatrix bit_matrix(const Bytes& bytes, size_t width) {
  BitMatrix matrix(
      mzd_init(static_cast<rci_t>(bytes.size() / width), static_cast<rci_t>(8 * width)));
  for (rci_t row = 0; row < matrix->nrows; ++row) {
    std::memcpy(mzd_row(matrix.get(), row), &bytes[static_cast<size_t>(row) * width], width);
  }
  return matrix;
}

class M4ri final : public Baseline {
 public:
  M4ri(Device& cpu, size_t size) : cpu_(cpu), rows_(size / kBitColumns) {
    const Bytes bytes = noise(size);
    our_matrix_ = Buffer<uint8_t>(cpu, bytes);
    their_matrix_ = bit_matrix(bytes, kBitColumns);
  }

  void ask(size_t batch) override {
    batch_ = batch;
    our_bits_ = noise(batch * rows_ / 8);
    their_bits_ = bit_matrix(our_bits_, rows_ / 8);
    ours_.reserve(cpu_, batch * kBitColumns);
    theirs_ = bit_matrix(Bytes(batch * kBitColumns), kBitColumns);
  }

  void run_ours() override {
    cpu_.zero(ours_.data(), batch_ * kBitColumns);
    cpu_.xor_product({{our_matrix_.data(), kBitColumns},
                      rows_,
                      kBitColumns,
                      batch_,
                      {our_bits_.data(), rows_ / 8},
                      {ours_.data(), kBitColumns}});
  }

  std::vector<Way> their_ways() override {
    return {
        {"mzd_mul", [this] { mzd_mul(theirs_.get(), their_bits_.get(), their_matrix_.get(), 0); }},
        {"mzd_mul_m4rm",
         [this] { mzd_mul_m4rm(theirs_.get(), their_bits_.get(), their_matrix_.get(), 0); }}};
  }

  bool agree() override {
    for (size_t query = 0; query < batch_; ++query) {
      const word* theirs = mzd_row(theirs_.get(), static_cast<rci_t>(query));
      if (std::memcmp(theirs, ours_.data() + (query * kBitColumns), kBitColumns) != 0) return false;
    }
    return true;
  }

 private:
  Device& cpu_;
  size_t rows_;
  Buffer<uint8_t> our_matrix_;
  BitMatrix their_matrix_;
  size_t batch_ = 0;
  Bytes our_bits_;
  BitMatrix their_bits_;
  Buffer<uint8_t> ours_;
  BitMatrix theirs_;
};

}  // namespace

std::unique_ptr<Baseline> against_m4ri(Device& cpu, size_t size) {
  return std::make_unique<M4ri>(cpu, size);
}

}  // namespace blindfetch::bench
