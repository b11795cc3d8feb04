// Transfers, and the streams and events under it, on an emulated GPU.
#include "kernels/transfers.h"

#include <gtest/gtest.h>

#include <random>
#include <thread>

#include "base/sizes.h"
#include "kernels/buffer.h"
#include "kernels/cuda/resources.h"
#include "tests/emulation/cuda/control.h"
#include "tests/support/devices.h"
#include "tests/support/errors.h"

namespace blindfetch::testing {
namespace {

class GpuTransfers : public ::testing::Test {
 protected:
  static constexpr size_t kRow = 1024;
  static constexpr size_t kStride = kRow + 64;
  static constexpr size_t kMostRows = 16;

  using HostRows = std::vector<SharedBytes>;

  void TearDown() override { emulation::set_broken(false); }

  // Returns random rows in one block of pinned memory, which lasts for the whole test.
  HostRows pinned_rows(size_t count, size_t stride = kRow) {
    const Allocation& memory = blocks_.emplace_back(device_->allocate_pinned(count * stride));
    const SharedBytes block({memory.data<uint8_t>(), count * stride}, nullptr, memory.data());
    for (uint8_t& byte : block) byte = static_cast<uint8_t>(random_());
    HostRows rows(count);
    for (size_t i = 0; i < count; ++i) rows[i] = block.slice(i * stride, kRow);
    return rows;
  }

  static bool same(const HostRows& a, const HostRows& b) {
    return std::ranges::equal(a, b, std::ranges::equal);
  }

  Rows<uint8_t> to() const { return {buffer_.data(), kStride}; }
  Rows<const uint8_t> from() const { return {buffer_.data(), kStride}; }

  // Queues a step that takes rows to the device and back, and then overwrites them there.
  Transfers::Step echo(Transfers& transfers, const HostRows& queries, const HostRows& answers) {
    transfers.upload(to(), queries);
    transfers.download(answers, from());
    device_->zero(buffer_.data(), buffer_.size());
    return transfers.end_step();
  }

  static auto races() { return fails(ErrorKind::kDevice, "two streams race"); }

  // NOLINTNEXTLINE(bugprone-random-generator-seed,cert-msc51-cpp): failures must repeat
  std::mt19937 random_{1};
  std::vector<Allocation> blocks_;
  std::unique_ptr<Device> device_ = make_cuda_device();
  Buffer<uint8_t> buffer_{*device_, kMostRows* kStride};
};

TEST_F(GpuTransfers, StepsInFlightGiveTheRightBytesThroughRingsOfAnySize) {
  for (const size_t ring_bytes : {size_t{0}, 2 * kRow - 1, 2 * kRow, 7 * kRow + 100, 999 * kRow}) {
    SCOPED_TRACE(ring_bytes);
    Transfers transfers(*device_, ring_bytes);
    std::vector<HostRows> queries;
    std::vector<HostRows> answers;
    std::vector<Transfers::Step> steps;
    for (size_t i = 0; i < 40; ++i) {
      const size_t count = 1 + (random_() % kMostRows);
      queries.push_back(pinned_rows(count, kRow + (i % 3)));
      answers.push_back(pinned_rows(count, kRow + (i % 2)));
      if (i % 5 == 0) std::ranges::shuffle(queries[i], random_);
      if (i % 7 == 0) std::ranges::shuffle(answers[i], random_);
      steps.push_back(echo(transfers, queries[i], answers[i]));
    }
    for (size_t i = 0; i < steps.size(); ++i) {
      EXPECT_EQ(steps[i].held.size(), 2 * queries[i].size());
      EXPECT_EQ(steps[i].uploaded_bytes, kRow * queries[i].size());
      EXPECT_FALSE(same(queries[i], answers[i])) << i;
      device_->wait_for(steps[i].finished);
      EXPECT_TRUE(same(queries[i], answers[i])) << i;
    }
  }
}

TEST_F(GpuTransfers, TheNextUploadRunsBesideComputingWhichDoesNotWaitForDownloads) {
  Transfers transfers(*device_, 64 * kRow);
  const HostRows queries = pinned_rows(4);
  const HostRows answers = pinned_rows(4);
  const Transfers::Step first = echo(transfers, queries, answers);
  echo(transfers, pinned_rows(4), pinned_rows(4));
  const uint64_t before = emulation::activity().steps_beside_a_pinned_copy;
  device_->wait_for(first.computed);
  EXPECT_EQ(emulation::activity().steps_beside_a_pinned_copy - before, 3);
  EXPECT_FALSE(same(queries, answers));
  transfers.abandon();
  EXPECT_TRUE(same(queries, answers));
}

TEST_F(GpuTransfers, RowsAtEqualStepsInOneBlockCrossInOneCopy) {
  const HostRows a = pinned_rows(8, kRow + 8);
  const HostRows b = pinned_rows(8);
  const std::vector<std::pair<HostRows, uint64_t>> copies{{a, 1},
                                                          {b, 1},
                                                          {{a[0], a[3], a[6]}, 1},
                                                          {{a[0], a[1], a[2], a[4], a[5]}, 2},
                                                          {{a[0], a[1], b[2], b[3]}, 2},
                                                          {{a[0], b[1], a[2]}, 3},
                                                          {{b[2], b[1], b[0]}, 3},
                                                          {{b[0], b[0]}, 2}};
  for (const size_t ring_bytes : {size_t{0}, 64 * kRow}) {
    Transfers transfers(*device_, ring_bytes);
    for (const auto& [rows, expected] : copies) {
      const emulation::Activity before = emulation::activity();
      device_->wait_for(echo(transfers, rows, rows).finished);
      EXPECT_EQ(emulation::activity().uploads - before.uploads, expected);
      EXPECT_EQ(emulation::activity().downloads - before.downloads, expected);
    }
  }
}

TEST_F(GpuTransfers, TheSteadyStateNeitherAllocatesNorWaits) {
  const HostRows queries = pinned_rows(3);
  const HostRows answers = pinned_rows(3);
  // The second ring has room for more ranges than the device has events.
  for (const size_t ring_bytes : {8 * kRow, 4096 * kRow}) {
    Transfers transfers(*device_, ring_bytes);
    Transfers::Step last = echo(transfers, queries, answers);
    const emulation::Activity before = emulation::activity();
    for (size_t i = 0; i < 300; ++i) {
      transfers.upload(buffer_.data(), queries[1]);
      last = echo(transfers, queries, answers);
    }
    EXPECT_EQ(emulation::activity().allocations, before.allocations);
    EXPECT_EQ(emulation::activity().host_waits, before.host_waits);
    device_->wait_for(last.finished);
    EXPECT_EQ(emulation::activity().host_waits, before.host_waits + 1);
  }
}

TEST_F(GpuTransfers, ARefusedRingLeavesItUsable) {
  Transfers transfers(*device_, 8 * kRow);
  const HostRows queries = pinned_rows(3);
  const HostRows answers = pinned_rows(3);
  device_->set_allocation_hook(
      [](size_t /*bytes*/) -> Reservation { fail(ErrorKind::kUnavailable, "no room"); });
  EXPECT_THAT([&] { transfers.upload(to(), queries); }, fails(ErrorKind::kUnavailable));
  EXPECT_THAT([&] { transfers.download(answers, from()); }, fails(ErrorKind::kUnavailable));
  device_->set_allocation_hook(nullptr);
  const Transfers::Step step = echo(transfers, queries, answers);
  device_->wait_for(step.finished);
  EXPECT_TRUE(same(queries, answers));
  EXPECT_EQ(step.uploaded_bytes, 3 * kRow);
}

TEST_F(GpuTransfers, AFailedDeviceFailsItsWaitsAndAbandoningDropsTheStep) {
  Transfers transfers(*device_, 8 * kRow);
  const Transfers::Step step = echo(transfers, pinned_rows(3), pinned_rows(3));
  transfers.upload(to(), pinned_rows(3));
  emulation::set_broken(true);
  EXPECT_THAT([&] { device_->wait_for(step.finished); }, fails(ErrorKind::kDevice, "failure"));
  transfers.abandon();
  EXPECT_TRUE(transfers.end_step().held.empty());
}

// With room for two rows, three copies make four stream waits. The third is before the ring's first
// range is written again, and each of the others is before a range is read.
class GpuTransfersWithoutWait : public GpuTransfers,
                                public ::testing::WithParamInterface<uint64_t> {};

TEST_P(GpuTransfersWithoutWait, UploadsRace) {
  Transfers transfers(*device_, 2 * kRow);
  emulation::skip_stream_wait(GetParam());
  EXPECT_THAT([&] { transfers.upload(to(), pinned_rows(3)); }, races());
  EXPECT_THAT([&] { device_->wait(); }, races());
}

TEST_P(GpuTransfersWithoutWait, DownloadsRace) {
  Transfers transfers(*device_, 2 * kRow);
  emulation::skip_stream_wait(GetParam());
  EXPECT_THAT([&] { transfers.download(pinned_rows(3), from()); }, races());
}

INSTANTIATE_TEST_SUITE_P(Each, GpuTransfersWithoutWait, ::testing::Range<uint64_t>(0, 4));

TEST_F(GpuTransfers, FinishedImpliesComputedOnlyThroughItsStreamWait) {
  Transfers transfers(*device_, 8 * kRow);
  for (const bool skip : {false, true}) {
    transfers.download(pinned_rows(1), from());
    device_->zero(buffer_.data(), kRow);
    if (skip) emulation::skip_stream_wait(0);
    const Transfers::Step step = transfers.end_step();
    device_->wait_for(step.finished);
    const uint64_t before = emulation::activity().steps;
    device_->wait_for(step.computed);
    EXPECT_EQ(emulation::activity().steps - before, skip ? 1 : 0);
  }
}

// The emulator does not know which memory a kernel uses, so here it cannot report a race.
TEST_F(GpuTransfers, AKernelThatIsInNoOrderWithAnUploadReadsGarbage) {
  const HostRows row = pinned_rows(1);
  uint32_t expected = 0;
  for (size_t i = 0; i < kRow; ++i) expected ^= uint32_t{row[0].data()[i]} << (8 * (i % 4));
  const auto* words = reinterpret_cast<const uint32_t*>(buffer_.data());
  device_->upload(buffer_.data(), row[0]);
  EXPECT_EQ(device_->read(words, kRow / 4), expected);
  device_->upload_rows(DeviceStream::kUpload, {to(), {row[0].data(), 0}, 1, kRow});
  EXPECT_NE(device_->read(words, kRow / 4), expected);
  device_->order_after(DeviceStream::kCompute, device_->record(DeviceStream::kUpload));
  EXPECT_EQ(device_->read(words, kRow / 4), expected);
}

TEST_F(GpuTransfers, ACopyThatSpansTwoPinnedBlocksIsRefused) {
  const HostRows a = pinned_rows(1);
  const HostRows b = pinned_rows(1);
  const uint8_t* low = std::min(a[0].data(), b[0].data(), std::less());
  const uint8_t* high = std::max(a[0].data(), b[0].data(), std::less());
  const size_t step = reinterpret_cast<uintptr_t>(high) - reinterpret_cast<uintptr_t>(low);
  EXPECT_THAT([&] { device_->upload_rows(DeviceStream::kUpload, {to(), {low, step}, 2, kRow}); },
              fails(ErrorKind::kDevice, "invalid argument"));
}

TEST_F(GpuTransfers, LargeCopiesOfPinnedMemoryDoNotWait) {
  constexpr size_t kBytes = 50 * kMiB;  // more than the staging buffer
  const Allocation pinned = device_->allocate_pinned(kBytes);
  const Buffer<uint8_t> large(*device_, kBytes);
  const uint64_t before = emulation::activity().host_waits;
  device_->upload(large.data(), {pinned.data<uint8_t>(), kBytes});
  device_->download({pinned.data<uint8_t>(), kBytes}, large.data());
  EXPECT_EQ(emulation::activity().host_waits, before);
  device_->wait();
}

TEST_F(GpuTransfers, LargeCopiesOfOrdinaryMemoryGoRoundTheStagingBuffer) {
  std::vector<uint64_t> words(50 * kMiB / 8 + 1);
  for (size_t i = 0; i < words.size(); i += 509) words[i] = i;
  EXPECT_TRUE(Buffer<uint64_t>(*device_, words).to_host(*device_) == words);
}

TEST_F(GpuTransfers, ThePinnedAllocatorAndEventsOutliveTheDeviceOnAnyThread) {
  const PinnedAllocator allocate = device_->pinned_allocator();
  Event event = device_->record(DeviceStream::kUpload);
  device_.reset();
  const auto is_pinned = [](const Allocation& memory) {
    cudaPointerAttributes attributes{};
    cudaPointerGetAttributes(&attributes, memory.data());
    return attributes.type == cudaMemoryTypeHost;
  };
  std::thread([&] {
    gpu::select_gpu(2);
    event = {};
    EXPECT_TRUE(is_pinned(allocate(100)));
    emulation::set_broken(true);
    const Allocation ordinary = allocate(100);
    EXPECT_TRUE(ordinary && !is_pinned(ordinary));
    int selected = 0;
    cudaGetDevice(&selected);
    EXPECT_EQ(selected, 2);
  }).join();
}

}  // namespace
}  // namespace blindfetch::testing
