#include "kernels/self_test.h"

#include "base/error.h"
#include "kernels/cases.h"
#include "kernels/cpu/cpu_device.h"

namespace blindfetch {
namespace {

void require_agreement(Device& device, const KernelCase& one) {
  if (agrees_with_reference(device, one)) return;
  fail(ErrorKind::kDevice, "the ", device.info().kind, " device failed its self-test: ", one.kernel,
       " (", one.shape, ") differs from the reference");
}

}  // namespace

void self_test(Device& device) {
  // Transforms take one path for primes under 2^26 and another above.
  const RingShape narrow{2048, {33550337, 33538049}, 2, 3};
  const RingShape wide{2048, {1073692673, 1073668097}, 1, 2};
  const RingShape large{4096, {1073692673, 1073668097, 1073651713}, 1, 2};
  const std::vector<KernelCase> all{
      cases::read(4096),
      cases::round_trip(5, 1001),
      cases::transfers(5, 1001, 7000),
      cases::word_product(700, 150, 1),
      cases::word_product(700, 150, 21),
      cases::word_product(200, 50, 37),
      cases::word_product(300, 520, 21),
      cases::word_product(1024, 1024, 2),  // large enough for a GPU to time its kernels
      cases::word_product(131500, 16, 1, Fill::kLeast),
      cases::exact_word_product(700, 150, 3),
      cases::streamed_product(301, 150),
      cases::strassen(0, 300, 64, 1, 0),
      cases::strassen(0, 600, 192, 7, 1),
      cases::strassen(0, 130, 192, 35, 0),
      cases::strassen(0, 700, 64, 33, 0),
      cases::prepared_strassen(512, 128, 3),
      cases::strassen(1073741789, 600, 192, 3, 1),
      cases::xor_product(601, 576, 3),
      cases::xor_product(301, 192, 37),
      cases::xor_product(301, 256, 29),
      cases::xor_product(301, 320, 2),
      cases::xor_product(301, 256, 2),
      cases::xor_product(301, 512, 3),
      cases::xor_product(301, 512, 29),
      cases::expand_keys(3, 19),
      cases::expand_points(3, 9, 251, 19),
      cases::pack(BitFields::top(2, 1001, 11)),
      cases::unpack(BitFields::top(2, 1001, 26)),
      cases::ntt(narrow),
      cases::ntt(wide),
      cases::inverse_ntt(narrow),
      cases::inverse_ntt(large),
      cases::lift(large, large.primes[2]),
      cases::uniform(large),
      cases::ring_product({1024, {67104769, 1073692673}, 2, 5}, 70, 18, Output::kAdd),
      cases::multiply(narrow, Output::kAdd),
      cases::multiply(narrow, Output::kAssign),
      cases::column_product(narrow, 4200, Output::kAdd),
      cases::automorphism(narrow, true),
      cases::transpose({1024, {33550337}, 1, 1024}),
      cases::switch_modulus(narrow, 32),
      cases::cmux(narrow, (1U << 19U) - 1, 1U << 15U, true),
      cases::round_to_digit(narrow, 134135823),
      cases::write_planes({narrow.degree, narrow.primes, 1, 16}, kMostInSignedBytes),
  };
  for (const KernelCase& one : all) require_agreement(device, one);
}

void self_test_slicing(const cpu::IsaKernels& isa) {
  cpu::IsaKernels slicing = isa;
  slicing.sliced.takes_every_shape = true;
  require_agreement(*make_cpu_device(1, slicing), cases::strassen(0, 260, 512, 17, 0));
}

}  // namespace blindfetch
