// One list of cases checks and times every device: the server's test at start, the kernel suite
// and the kernel benchmark all build theirs from these.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kernels/device.h"

namespace blindfetch {

// A case whose inputs are ready on one device.
struct Trial {
  // Makes the call under test. It may return before the device has finished.
  std::function<void()> run;

  // Returns what the call left in its buffers, guard bytes and gaps included.
  std::function<Bytes()> result;
};

// One call of a kernel, with inputs of one shape that are the same on every device.
struct KernelCase {
  std::string kernel;
  std::string shape;  // the sizes, as text for a report

  // Places the inputs on a device, which must outlive the trial.
  std::function<Trial(Device&)> set_up;
};

// Whether inputs are random, or have every word and byte at the least or greatest of its range.
enum class Fill : uint8_t { kRandom, kLeast, kMost };

// A ring, and the size and contents of a grid of its polynomials.
struct RingShape {
  size_t degree;
  std::vector<uint32_t> primes;
  size_t rows;
  size_t columns;
  Fill fill = Fill::kRandom;
};

namespace cases {

// Each function here returns a case for the Device function of its name, or for those that its
// comment names. device.h gives the meanings of the arguments.
KernelCase read(size_t words);
KernelCase copy(size_t bytes);
// Covers download_rows, upload_rows, copy_rows, and events between the three streams.
KernelCase round_trip(size_t rows, size_t bytes);
// Covers Transfers, with several steps in flight through rings of `ring_bytes`.
KernelCase transfers(size_t rows, size_t bytes, size_t ring_bytes);
KernelCase word_product(size_t rows, size_t columns, size_t batch, Fill fill = Fill::kRandom);
KernelCase exact_word_product(size_t rows, size_t columns, size_t batch, Fill fill = Fill::kRandom);

// Covers arrange_rows, after a copy on the upload stream.
KernelCase streamed_product(size_t rows, size_t columns);
// Covers field_product, or with a prime exact_word_product on blocks; and add_rows.
KernelCase strassen(uint32_t prime, size_t rows, size_t columns, size_t batch, size_t depth,
                    Fill fill = Fill::kRandom);
// Covers add_blocks.
KernelCase prepared_strassen(size_t rows, size_t columns, size_t batch);
KernelCase xor_product(size_t rows, size_t columns, size_t batch, Fill fill = Fill::kRandom,
                       bool reads_every_row = false);
KernelCase expand_keys(size_t count, size_t blocks);
KernelCase expand_points(size_t count, uint32_t levels, uint32_t first_leaf, uint32_t leaves);
KernelCase pack(const BitFields& fields);
KernelCase unpack(const BitFields& fields);
KernelCase ntt(const RingShape& shape);
KernelCase inverse_ntt(const RingShape& shape);
KernelCase lift(const RingShape& shape, uint32_t modulus);
KernelCase uniform(const RingShape& shape);

// `shape` is that of the result. This also covers write_plaintexts.
KernelCase ring_product(const RingShape& shape, size_t matrix_rows, uint32_t bits, Output output);
KernelCase multiply(const RingShape& shape, Output output);  // covers make_factors
KernelCase column_product(const RingShape& shape, size_t matrix_rows, Output output);
KernelCase automorphism(const RingShape& shape, bool in_place);
KernelCase transpose(const RingShape& shape);  // `columns` must be the degree
KernelCase switch_modulus(const RingShape& shape, uint32_t bits);
// With `shared`, all rows have the same masks and mask factors, and each gate's second input is the
// next one's first. The least and greatest values are inputs that differ by -2^31 and 2^31 - 1.
KernelCase cmux(const RingShape& shape, uint32_t mask_base, uint32_t body_base, bool shared);
KernelCase round_to_digit(const RingShape& shape, uint64_t gadget);
// Coefficients are drawn from [-bound, bound].
KernelCase write_planes(const RingShape& shape, int64_t bound);

}  // namespace cases

// Runs a case on a device, and returns what it left in its buffers.
Bytes result_on(Device& device, const KernelCase& kernel_case);

// Runs the case on `device` and on the reference device, and returns whether the results are equal
// in every byte.
bool agrees_with_reference(Device& device, const KernelCase& kernel_case);

}  // namespace blindfetch
