// A GPU that fails, at each moment when it can. It needs the emulated one.
#include <gtest/gtest.h>

#include "kernels/cpu/cpu_device.h"
#include "kernels/cuda/cuda_device.h"
#include "kernels/self_test.h"
#include "tests/emulation/cuda/control.h"
#include "tests/support/devices.h"
#include "tests/support/errors.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

class GpuFailure : public ::testing::Test {
 protected:
  void TearDown() override { emulation::set_broken(false); }

  static std::unique_ptr<Device> tested_gpu() {
    auto device = make_cuda_device();
    self_test(*device);
    return device;
  }

  int warnings_ = 0;
  int failures_ = 0;
  Batcher::Events events_{[&](const Error&) { ++warnings_; }, [&](const Error&) { ++failures_; }};
};

TEST_F(GpuFailure, AtStartMovesTheWorkToTheCpu) {
  emulation::set_broken(true);
  LocalServer server({tested_gpu, plain_cpu().first}, events_);
  EXPECT_EQ(server.describe({}).device(), "cpu");
  EXPECT_EQ(warnings_, 1);
}

TEST_F(GpuFailure, AtStartIsFatalWithNoFallback) {
  emulation::set_broken(true);
  EXPECT_THAT([&] { LocalServer({tested_gpu, nullptr}, events_); }, fails(ErrorKind::kDevice));
  EXPECT_EQ(failures_, 1);
}

TEST_F(GpuFailure, WhilePreparingMovesTheWorkToTheCpu) {
  LocalServer server({make_cuda_device, plain_cpu().first}, events_);
  emulation::set_broken(true);
  server.publish(build("t.csv", numbered_csv(500)), {"lwe"});
  EXPECT_TRUE(get(server, {"key499"}).answers[0].found);
  EXPECT_EQ(warnings_, 1);
}

// The client then decodes the CPU's answer with the GPU's mask.
TEST_F(GpuFailure, WithinALookupLosesNothing) {
  LocalServer server({make_cuda_device, plain_cpu().first}, events_);
  server.publish(build("t.csv", numbered_csv(500)), {"lwe"});
  EXPECT_EQ(server.describe({}).device(), "cuda");
  server.on_request = [](v1::Frame&) { emulation::set_broken(true); };
  EXPECT_EQ(get(server, {"key7"}).answers[0].records, (std::vector<Record>{{"key7", "value7"}}));
  EXPECT_EQ(server.describe({}).device(), "cpu");
  EXPECT_EQ(warnings_, 1);
  EXPECT_EQ(failures_, 0);
}

}  // namespace
}  // namespace blindfetch::testing
