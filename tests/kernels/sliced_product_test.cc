// A CPU slices only large products. These tests make it slice small ones of every kind.
#include <gtest/gtest.h>

#include "kernels/cases.h"
#include "kernels/cpu/cpu_device.h"
#include "kernels/cpu/dispatch.h"
#include "kernels/self_test.h"
#include "tests/emulation/avx512/emulated_avx512.h"
#include "tests/support/errors.h"

namespace blindfetch::testing {
namespace {

std::vector<cpu::IsaKernels> slicing_sets() {
  std::vector<cpu::IsaKernels> sets{cpu::emulated_avx512_kernels()};
  for (const std::string& name : cpu::supported_isas()) {
    if (cpu::select_isa(name).sliced.multiply != nullptr) sets.push_back(cpu::select_isa(name));
  }
  return sets;
}

// Rows either side of a band and of the bands that are taken at once, columns of a strip, batches
// of a group and of the padding, and sums of terms.
TEST(SlicedProduct, AgreesWithTheReference) {
  const std::vector<KernelCase> all{cases::strassen(0, 1, 64, 1, 0),
                                    cases::strassen(0, 9, 448, 16, 0),
                                    cases::strassen(0, 256, 512, 17, 0, Fill::kMost),
                                    cases::strassen(0, 257, 1088, 64, 0),
                                    cases::strassen(0, 200, 576, 131, 0),
                                    cases::strassen(0, 8200, 64, 3, 0),
                                    cases::strassen(0, 700, 1216, 11, 1),
                                    cases::strassen(0, 1024, 256, 4, 2),
                                    cases::prepared_strassen(512, 1152, 6)};
  for (cpu::IsaKernels isa : slicing_sets()) {
    isa.sliced.takes_every_shape = true;
    const auto device = make_cpu_device(2, isa);
    for (const KernelCase& one : all)
      EXPECT_TRUE(agrees_with_reference(*device, one)) << isa.poly.name << ": " << one.shape;
  }
}

TEST(SlicedProduct, SelfTestCatchesOneWrongBit) {
  cpu::IsaKernels isa = cpu::emulated_avx512_kernels();
  EXPECT_NO_THROW(self_test_slicing(isa));
  isa.sliced.combine = [](uint8_t* to, const uint8_t* sums, size_t padded_batch) {
    cpu::emulated_avx512_kernels().sliced.combine(to, sums, padded_batch);
    to[5] ^= 1U;
  };
  EXPECT_THAT([&] { self_test_slicing(isa); }, fails(ErrorKind::kDevice, "field_product"));
}

}  // namespace
}  // namespace blindfetch::testing
