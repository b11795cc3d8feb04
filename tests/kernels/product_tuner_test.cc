// The choice among cuBLASLt's kernels for the word product, on an emulated GPU.
#include "kernels/cuda/product_tuner.h"

#include <gtest/gtest.h>

#include <set>

#include "base/sizes.h"
#include "kernels/buffer.h"
#include "kernels/cases.h"
#include "tests/emulation/cuda/control.h"
#include "tests/support/devices.h"
#include "tests/support/errors.h"

namespace blindfetch::testing {
namespace {

class GpuProductTuner : public ::testing::Test {
 protected:
  // This matrix is just large enough to be timed. Its columns are not a class of limb rows, so they
  // tell the two operand orders apart.
  static constexpr size_t kRows = 512;
  static constexpr size_t kColumns = 2064;

  // A candidate's index, counted on through those that take the limbs first.
  using Kernel = size_t;
  static constexpr Kernel kKernels = 2 * emulation::kCandidateCount;

  GpuProductTuner() {
    emulation::set_candidate_timing([this](const emulation::CandidateRun& run) {
      const bool limbs_first = run.first_columns != kColumns;
      const Kernel kernel = run.index + (limbs_first ? emulation::kCandidateCount : 0);
      limb_rows_.insert(limbs_first ? run.first_columns : run.second_columns);
      runs_.push_back(kernel);
      if (unsupported_.contains(kernel)) return std::optional<float>();
      return std::optional(static_cast<float>(1 + ((kernel + kKernels - fastest_) % kKernels)));
    });
  }

  ~GpuProductTuner() override { emulation::set_candidate_timing(nullptr); }

  bool multiplies_rightly(size_t rows, size_t batch = 2) {
    return agrees_with_reference(*device_, cases::word_product(rows, kColumns, batch));
  }

  Kernel fastest_ = 0;  // and each after it is slower than the one before
  std::set<Kernel> unsupported_;
  std::vector<Kernel> runs_;
  std::set<size_t> limb_rows_;
  std::unique_ptr<Device> device_ = make_cuda_device();
};

TEST_F(GpuProductTuner, TheFastestIsChosenInEitherOrderAndTimingLeavesTheSumsAlone) {
  for (const Kernel kernel : {Kernel{0}, Kernel{3}, Kernel{5}, kKernels - 1}) {
    device_ = make_cuda_device();
    fastest_ = kernel;
    runs_.clear();
    EXPECT_TRUE(multiplies_rightly(kRows));
    ASSERT_EQ(runs_.size(), (2 * kKernels) + 1);
    EXPECT_EQ(runs_.back(), kernel);
  }
}

TEST_F(GpuProductTuner, AShapeIsTimedOnceAndThenCostsOnlyItsLaunch) {
  fastest_ = 7;
  const Trial first = cases::word_product(kRows, kColumns, 5).set_up(*device_);
  const Trial same_class = cases::word_product(kRows, kColumns, 8).set_up(*device_);
  first.run();
  fastest_ = 1;
  runs_.clear();
  const emulation::Activity before = emulation::activity();
  const uint64_t descriptors = emulation::cublas_descriptors_made();
  first.run();
  same_class.run();
  EXPECT_EQ(runs_, (std::vector<Kernel>{7, 7}));
  EXPECT_EQ(emulation::cublas_descriptors_made(), descriptors);
  EXPECT_EQ(emulation::activity().allocations, before.allocations);
  EXPECT_EQ(emulation::activity().host_waits, before.host_waits);
}

TEST_F(GpuProductTuner, AnUnsupportedCandidateIsSkipped) {
  fastest_ = 3;
  unsupported_ = {0, 3, 4};
  EXPECT_TRUE(multiplies_rightly(kRows));
  EXPECT_EQ(runs_.back(), 5);
}

TEST_F(GpuProductTuner, ASmallProductTakesTheFirstThatIsSupportedWithoutTiming) {
  fastest_ = 6;
  unsupported_ = {0};
  EXPECT_TRUE(multiplies_rightly(kRows - 128));
  EXPECT_EQ(runs_, (std::vector<Kernel>{0, 1}));
}

TEST_F(GpuProductTuner, WithNoSupportedCandidateTheDeviceFails) {
  for (Kernel kernel = 0; kernel < kKernels; ++kernel) unsupported_.insert(kernel);
  for (const size_t rows : {size_t{16}, kRows}) {
    EXPECT_THAT([&] { multiplies_rightly(rows); }, fails(ErrorKind::kDevice, "has no kernel"));
  }
}

TEST_F(GpuProductTuner, BatchesFallIntoFewClasses) {
  constexpr size_t kMostBatch = 200;
  const ByteMatrix matrix = device_->make_matrix(16, kColumns);
  const Buffer<uint32_t> words(*device_, 16);
  const Buffer<uint32_t> sums(*device_, kMostBatch * kColumns);
  emulation::set_broken(true);  // so that none of the products is computed
  for (size_t batch = 1; batch <= kMostBatch; ++batch) {
    device_->word_product(matrix, batch, {words.data(), 0}, {sums.data(), kColumns});
  }
  device_.reset();
  emulation::set_broken(false);
  EXPECT_EQ(limb_rows_, (std::set<size_t>{16, 32, 64, 128, 192, 256, 384, 512, 768, 1024}));
}

TEST_F(GpuProductTuner, ItForgetsTheShapeThatWasUsedLongestAgo) {
  constexpr size_t kMost = gpu::ProductTuner::kMostShapes;
  const gpu::Resources resources(0, BitProducts::kWhereFast);
  gpu::ProductTuner tuner(resources);
  const Allocation bytes = resources.allocate(256 * (kMost + 2));
  const Allocation sums = resources.allocate(kKiB);
  const auto is_new = [&](size_t shape) {
    const uint64_t before = emulation::cublas_descriptors_made();
    // cuBLASLt would assume more alignment than this, unless it were told.
    const int8_t* operand = bytes.data<int8_t>() + 16;
    tuner.multiply({{16, 16, 16 * (shape + 1), 16}, operand, operand, sums.data<int32_t>()});
    return emulation::cublas_descriptors_made() > before;
  };
  for (size_t shape = 0; shape < kMost; ++shape) ASSERT_TRUE(is_new(shape));
  EXPECT_FALSE(is_new(0));
  EXPECT_TRUE(is_new(kMost));
  EXPECT_FALSE(is_new(0));
  EXPECT_FALSE(is_new(2));
  EXPECT_TRUE(is_new(1));
}

TEST(GpuMatrix, ALargeWriteOfRowsNeedsNoSecondCopyOnTheGpu) {
  constexpr size_t kRows = 4200;
  constexpr size_t kColumns = 4112;
  const auto device = make_cuda_device();
  Bytes rows(kRows * kColumns);
  std::vector<uint32_t> words(kRows);
  std::vector<uint32_t> expected(kColumns);
  for (size_t row = 0; row < kRows; ++row) {
    rows[(row * kColumns) + (row % kColumns)] = 1;
    words[row] = static_cast<uint32_t>(row + 1);
    expected[row % kColumns] += words[row];
  }
  ByteMatrix matrix = device->make_matrix(kRows, kColumns);
  const auto free_bytes = [] {
    size_t free = 0;
    size_t total = 0;
    cudaMemGetInfo(&free, &total);
    return free;
  };
  const size_t before = free_bytes();
  device->write_rows(matrix, 0, rows);
  EXPECT_LT(before - free_bytes(), rows.size());
  const Buffer<uint32_t> factors(*device, words);
  const Buffer<uint32_t> sums(*device, std::vector<uint32_t>(kColumns));
  device->word_product(matrix, 1, {factors.data(), 0}, {sums.data(), 0});
  EXPECT_EQ(sums.to_host(*device), expected);
}

}  // namespace
}  // namespace blindfetch::testing
