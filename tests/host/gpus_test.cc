// Choosing a GPU, streaming to it, and sharing a database among several, on the emulated ones.
#include <gtest/gtest.h>

#include "host/memory/resident_tiles.h"
#include "host/memory/slot_tiles.h"
#include "host/memory/tile_stream.h"
#include "kernels/buffer.h"
#include "kernels/cuda/cuda_device.h"
#include "kernels/open_device.h"
#include "schemes/api/elements.h"
#include "tests/emulation/cuda/control.h"
#include "tests/support/devices.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

using ::testing::HasSubstr;

class Gpus : public ::testing::Test {
 protected:
  static constexpr size_t kRecord = 20000;

  void TearDown() override { emulation::set_broken(false, 1); }

  static DeviceChoice all(const DeviceFactory& fallback = nullptr) {
    const auto gpu = [](int ordinal) {
      return [ordinal] {
        auto device = open_gpu(ordinal);
        device->wait();
        return device;
      };
    };
    return {gpu(0), fallback, {gpu(1), gpu(2)}};
  }

  void expect_right(LocalServer& server) {
    const std::vector<KeptAnswer> answers = get(server, {"23", "4"}).answers;
    EXPECT_TRUE(text_of(answers[0].bytes) == records_.substr(23 * kRecord, kRecord));
    EXPECT_TRUE(text_of(answers[1].bytes) == records_.substr(4 * kRecord, kRecord));
  }

  std::string records_ = random_bytes(24 * kRecord);
  SharedDatabase database_ = build_array(records_, kRecord);
  SchemeOptions flat_{.given = {{kDimensionsOption, 1}, {kAggregationOption, 1}}};
};

TEST_F(Gpus, OptionalMemoryNeverCostsATileItsPlace) {
  const SlotView view{97, 97, 4900, 100};
  MemoryManager memory_manager(open_gpu(0), 4 * kMiB, 4 * kMiB, nullptr);
  const SlotTiles slots(memory_manager, database_, view, {0, 100});
  EXPECT_EQ(memory_manager.allocate_optional(kKiB), nullptr) << "the tiles are not loaded yet";
  load_resident_tiles(memory_manager, 0, [] {});
  const uint64_t resident = memory_manager.placement().gpu;
  const uint64_t spare = memory_manager.spare(memory_manager.device_budget());

  OptionalMemory optional = memory_manager.allocate_optional(kMiB);
  ASSERT_TRUE(optional && *optional);
  EXPECT_EQ(memory_manager.allocate_optional(kMiB), nullptr) << "half must stay free";
  EXPECT_EQ(memory_manager.spare(memory_manager.device_budget()), spare);
  memory_manager.device().allocate(kMiB);
  EXPECT_TRUE(*optional);
  memory_manager.device().allocate(3 * kMiB);
  EXPECT_FALSE(*optional);
  EXPECT_EQ(memory_manager.placement().gpu, resident);

  optional = memory_manager.allocate_optional(kMiB);
  ASSERT_TRUE(optional && *optional);
  const SlotTiles next_version(memory_manager, database_, view, {0, 50});
  EXPECT_FALSE(*optional);
}

TEST_F(Gpus, OptionalMemoryThatCudaRefusesIsNoFailure) {
  MemoryManager memory_manager(open_gpu(0), 4 * kMiB, 4 * kMiB, nullptr);
  EXPECT_NE(memory_manager.allocate_optional(kKiB), nullptr);
  memory_manager.device().set_allocation_hook(
      [](size_t /*bytes*/) -> Reservation { fail(ErrorKind::kDevice, "out of memory"); });
  EXPECT_EQ(memory_manager.allocate_optional(kKiB), nullptr);
}

TEST_F(Gpus, SlotsStreamFromEveryPlaceWithCopiesBesideProducts) {
  constexpr size_t kColumns = 100;
  const SlotView view{97, 97, 4900, kColumns};
  MemoryManager memory_manager(open_gpu(0), 280 * kKiB, 240 * kKiB, nullptr);
  Device& device = memory_manager.device();
  const Buffer<uint32_t> words(device, std::vector<uint32_t>(256, 1));
  const Buffer<uint32_t> sums(device, std::vector<uint32_t>(kColumns));
  const SlotTiles slots(memory_manager, database_, view, {0, kColumns});
  load_resident_tiles(memory_manager, 0, [] {});
  const Placement placed = memory_manager.placement();
  EXPECT_TRUE(placed.gpu > 0 && placed.ram > 0 && placed.disk > 0);

  const uint64_t before = emulation::activity().steps_beside_a_pinned_copy;
  TileStream stream(memory_manager);
  for (const auto& tile : slots.tiles()) stream.plan(tile);
  for (size_t i = 0; i < slots.tiles().size(); ++i) {
    const ByteMatrix matrix = slots.matrix(i, stream.next());
    device.word_product(matrix, 1, {words.data(), 0}, {sums.data(), 0});
    device.wait();
  }
  EXPECT_GT(emulation::activity().steps_beside_a_pinned_copy, before);
  std::vector<uint32_t> expected(kColumns);
  const Bytes bytes = database_->slots().all();
  for (size_t i = 0; i < view.rows * view.stride; ++i) {
    expected[i % view.stride] += static_cast<uint32_t>(int{static_cast<int8_t>(bytes[i])});
  }
  EXPECT_EQ(sums.to_host(device), expected);
}

TEST_F(Gpus, APreparedFormStreamsFromEveryPlaceAndFromItsCache) {
  const Folder folder;
  for (size_t start = 0; start < 2; ++start) {
    LocalServer server({make_cuda_device}, {}, {.memory = 256 * kKiB, .gpu_memory = 1700 * kKiB});
    server.cache_folder = folder.path();
    server.publish(database_, {"xpir"}, flat_);
    const Placement placed = server.batcher.placement();
    EXPECT_TRUE(placed.gpu > 0 && placed.ram > 0 && placed.disk > 0);
    expect_right(server);
  }
}

TEST_F(Gpus, TooSmallABudgetIsNoFailureOfTheDevice) {
  bool failed = false;
  LocalServer server({make_cuda_device}, {.failed = [&](const Error&) { failed = true; }},
                     {.gpu_memory = 16 * kMiB});
  server.publish(database_, {"xpir"}, flat_);
  EXPECT_THAT([&] { server.publish(database_, {"lwe"}); },
              fails(ErrorKind::kUnavailable, "raise --gpu-memory"));
  expect_right(server);
  EXPECT_FALSE(failed);
}

// The first six batches time the two depths, and each of the next three prepares sums.
TEST_F(Gpus, GoldbergTriesPreparedSumsAndStaysRight) {
  constexpr size_t kBytes = 700;
  LocalServer server({make_cuda_device});
  server.publish(build_array(records_.substr(0, 600 * kBytes), kBytes), {"goldberg"});
  const auto allocations_in = [&](size_t batches) {
    const uint64_t before = emulation::activity().allocations;
    for (size_t batch = 0; batch < batches; ++batch) {
      std::vector<std::string> keys(9);
      for (size_t i = 0; i < keys.size(); ++i) keys[i] = std::to_string((73 * i) + batch);
      const std::vector<KeptAnswer> answers = get(server, keys).answers;
      for (size_t i = 0; i < keys.size(); ++i) {
        EXPECT_TRUE(text_of(answers[i].bytes) ==
                    records_.substr(((73 * i) + batch) * kBytes, kBytes));
      }
    }
    return emulation::activity().allocations - before;
  };
  allocations_in(6);
  EXPECT_GE(allocations_in(4), 3);
}

class GpusWith : public Gpus, public ::testing::WithParamInterface<const char*> {};

TEST_P(GpusWith, EachTakesAShardOfTheStripes) {
  const bool lwe = GetParam() == std::string("lwe");
  LocalServer server(all());
  server.publish(
      database_, {GetParam()},
      server_scheme_named(GetParam()).prepare_for_blocks != nullptr ? flat_ : SchemeOptions());
  std::array<uint64_t, emulation::kGpuCount> before{};
  for (size_t i = 0; i < before.size(); ++i) {
    before[i] = emulation::activity(static_cast<int>(i)).steps;
  }
  expect_right(server);
  // lwe has few columns here.
  for (size_t i = 0; i < (lwe ? 2 : before.size()); ++i) {
    EXPECT_GT(emulation::activity(static_cast<int>(i)).steps, before[i]) << i;
  }
}

// The host waits until the batch is computed, and until its answers have come.
TEST_P(GpusWith, AResidentBatchTakesTwoWaitsAndNoAllocation) {
  LocalServer server({make_cuda_device});
  SchemeOptions options =
      server_scheme_named(GetParam()).prepare_for_blocks != nullptr ? flat_ : SchemeOptions();
  options.may_precompute = false;
  server.publish(database_, {GetParam()}, options);
  const auto look_up = [&] {
    EXPECT_TRUE(text_of(get(server, {"4"}).answers[0].bytes) ==
                records_.substr(4 * kRecord, kRecord));
    const auto hold = server.batcher.lock_devices();
    uint64_t batches = 0;
    for (const auto& [size, count] : server.batcher.batch_sizes()) batches += count;
    return std::pair(emulation::activity(), batches);
  };
  look_up();
  const auto [before, batches_before] = look_up();
  const auto [after, batches] = look_up();
  EXPECT_GT(batches, batches_before);
  EXPECT_LE(after.host_waits - before.host_waits, 2 * (batches - batches_before));
  EXPECT_EQ(after.allocations, before.allocations);
}

INSTANTIATE_TEST_SUITE_P(Schemes, GpusWith,
                         ::testing::Values("lwe", "xpir", "seal", "goldberg", "cip"),
                         [](const auto& test) { return test.param; });

// Copies one word of each query to its answer, over four resident tiles, and notes each batch.
class Relay final : public Workload {
 public:
  Relay(const DeviceContext& device_context, const SharedDatabase& database,
        std::function<void()> on_batch)
      : memory_manager_(device_context.memory_manager), on_batch_(std::move(on_batch)) {
    for (size_t i = 0; i < 4; ++i) {
      tiles_.push_back(SlotTiles(memory_manager_, database, {64, 64, 64, 64}, {0, 64}).tiles()[0]);
    }
  }

  size_t max_batch() const override { return 2; }
  size_t state_words(size_t /*stripe*/) const override { return 16; }
  const Tiles& tiles(size_t /*stripe*/) const override { return tiles_; }

  void begin_queries(size_t /*stripe*/, std::span<const Query> queries,
                     const BatchState& batch_state) override {
    on_batch_();
    memory_manager_.transfers().upload({reinterpret_cast<uint8_t*>(batch_state.words.data), 64},
                                       rows_of(queries));
  }

  void process_tile(size_t /*stripe*/, size_t /*tile*/, const Allocation& /*memory*/,
                    const BatchState& /*batch_state*/) override {}

  void end_queries(size_t /*stripe*/, std::span<const Query> /*queries*/,
                   const BatchState& batch_state, Answers& answers) override {
    answers.add({reinterpret_cast<const uint8_t*>(batch_state.words.data), 64}, batch_state.count,
                1);
  }

 private:
  MemoryManager& memory_manager_;
  std::function<void()> on_batch_;
  Tiles tiles_;
};

class Pipelining : public Gpus {
 protected:
  void TearDown() override { emulation::set_broken(false); }

  // Submits a query for each letter, and returns the answers.
  std::string relay(const DeviceChoice& devices, std::string_view letters,
                    const std::function<void()>& on_batch) {
    Batcher batcher(devices);
    const auto prepared = batcher.add(
        [&](const DeviceContext& device_context) {
          return std::make_unique<Relay>(device_context, database_, on_batch);
        },
        1);
    std::vector<Query> queries;
    for (const char letter : letters)
      queries.push_back({0, batcher.pool().copy_of(Bytes(1, letter))});
    std::string answers;
    for (const auto& job : batcher.submit(prepared, queries)) answers += text_of(job->wait());
    return answers;
  }
};

TEST_F(Pipelining, ABatchIsGivenToTheGpuBeforeTheLastHasBeenWaitedFor) {
  std::vector<uint64_t> waits;
  EXPECT_EQ(relay({make_cuda_device}, "abcdefgh",
                  [&] { waits.push_back(emulation::activity().host_waits); }),
            "abcdefgh");
  ASSERT_EQ(waits.size(), 4);
  EXPECT_EQ(waits[1], waits[0]);
  EXPECT_GT(waits[2], waits[1]);
}

TEST_F(Pipelining, BatchesUnderWayStartAgainIfTheGpuFails) {
  size_t batches = 0;
  const auto break_second = [&] {
    if (++batches == 2) emulation::set_broken(true);
  };
  EXPECT_EQ(relay({make_cuda_device, plain_cpu().first}, "abcdef", break_second), "abcdef");
  EXPECT_EQ(batches, 5);
  emulation::set_broken(false);
  batches = 0;
  EXPECT_THAT([&] { relay({make_cuda_device}, "abcdef", break_second); },
              fails(ErrorKind::kDevice));
}

TEST_F(Pipelining, AMissingEventIsNeverAnAnswer) {
  for (const uint64_t waits_before : {0U, 1U}) {
    emulation::skip_stream_wait(waits_before);
    EXPECT_THAT([&] { relay({make_cuda_device}, "ab", [] {}); }, fails(ErrorKind::kDevice, "race"));
  }
}

TEST_F(Gpus, OneThatFailsAtStartIsLeftOut) {
  emulation::set_broken(true, 1);
  std::string warning;
  const LocalServer server(all(plain_cpu().first),
                           {.warn = [&](const std::string& text) { warning = text; }});
  EXPECT_EQ(server.batcher.devices(), 2);
  EXPECT_THAT(warning, ::testing::StartsWith("GPU 1"));
  EXPECT_THAT([] { LocalServer{all()}; }, fails(ErrorKind::kDevice));
}

TEST_F(Gpus, OneThatFailsLaterLeavesItsShardToTheCpu) {
  LocalServer server(all(plain_cpu().first));
  server.publish(database_, {"xpir"}, flat_);
  emulation::set_broken(true, 1);
  expect_right(server);
  await([&] { return server.batcher.placement().ram > 0; });
  EXPECT_GT(server.batcher.placement().gpu, 0);
}

class UnusableGpu : public ::testing::Test {
 protected:
  using Driver = emulation::Driver;

  void TearDown() override { emulation::set_driver(Driver::kWorking); }

  std::string warning_with(Driver driver) const {
    emulation::set_driver(driver);
    return choose_device({}, root_.path()).warning;
  }

  void add_card(const std::string& slot, const char* vendor, const char* device_class) const {
    root_.write("sys/bus/pci/devices/" + slot + "/vendor", vendor);
    root_.write("sys/bus/pci/devices/" + slot + "/class", device_class);
  }

  const CudaStatus not_built_{CudaStatus::Kind::kNotBuilt, 0, "this build is CPU-only"};
  Folder root_;
};

TEST_F(UnusableGpu, AMachineWithNoneGetsNoWarning) {
  add_card("another maker's", "0x8086\n", "0x030000\n");
  add_card("a bridge", "0x10de\n", "0x060400\n");
  for (const Driver driver : {Driver::kAbsent, Driver::kStub, Driver::kWithoutGpus}) {
    EXPECT_EQ(warning_with(driver), "");
  }
  EXPECT_EQ(why_gpu_is_unusable(not_built_, root_.path()), "");
}

TEST_F(UnusableGpu, AnOldDriverIsNamedAndTheCpuComputes) {
  EXPECT_THAT(warning_with(Driver::kOld), HasSubstr("supports CUDA 11.4, and this build needs 1"));
  EXPECT_EQ(choose_device({}, root_.path()).first()->info().kind, "cpu");
  EXPECT_EQ(choose_device({"cpu"}, root_.path()).warning, "");
  EXPECT_THAT(choose_device({"cuda"}, root_.path()).first,
              fails(ErrorKind::kDevice, "supports CUDA 11.4"));
}

TEST_F(UnusableGpu, EachMissingPartIsNamedInTurn) {
  add_card("0000:01:00.0", "0x10de\n", "0x030200\n");
  EXPECT_EQ(why_gpu_is_unusable(not_built_, root_.path()), not_built_.cause);
  EXPECT_THAT(warning_with(Driver::kAbsent), HasSubstr("kernel module"));
  root_.write("proc/driver/nvidia/version", "");
  EXPECT_THAT(warning_with(Driver::kWithoutGpus), HasSubstr("/dev/nvidiactl is missing"));
  root_.write("dev/nvidiactl", "");
  EXPECT_THAT(warning_with(Driver::kWithoutGpus), HasSubstr("/dev/nvidia-uvm is missing"));
  root_.write("dev/nvidia-uvm", "");
  EXPECT_THAT(warning_with(Driver::kAbsent), HasSubstr("cannot load libcuda.so.1"));
  EXPECT_THAT(warning_with(Driver::kStub), HasSubstr("stub"));
  EXPECT_THAT(warning_with(Driver::kMismatched), HasSubstr("differ in version"));
  EXPECT_THAT(warning_with(Driver::kWithoutGpus), HasSubstr("finds no GPU"));
  EXPECT_EQ(warning_with(Driver::kWorking), "");
}

TEST_F(UnusableGpu, ARankThatIsLeftWithoutOneIsTold) {
  EXPECT_EQ(choose_device({.local_rank = emulation::kGpuCount - 1}).warning, "");
  EXPECT_THAT(choose_device({.local_rank = emulation::kGpuCount}).warning,
              HasSubstr("shows it only 3"));
}

}  // namespace
}  // namespace blindfetch::testing
