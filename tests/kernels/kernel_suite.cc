// Every kernel on every device must give exactly the reference's bits. This program needs no test
// framework, so that it builds on a bare GPU machine. Arguments name the devices; the default is
// all that are present. --self-test runs only the server's short list, for use under slow tools.
#include <algorithm>
#include <iostream>
#include <map>

#include "base/error.h"
#include "kernels/cases.h"
#include "kernels/cmux.h"
#include "kernels/reference/reference_device.h"
#include "kernels/self_test.h"
#include "tests/support/devices.h"

namespace blindfetch::testing {
namespace {

constexpr std::array kFills{Fill::kRandom, Fill::kLeast, Fill::kMost};

void add_word_cases(std::vector<KernelCase>& all, bool fast) {
  for (const size_t words : {64U, 4160U, 2100032U}) all.push_back(cases::read(words));
  // Rows, columns and batches either side of every tile, padding and piece size.
  std::vector<std::array<size_t, 3>> shapes{
      {1, 1, 1},       {3, 5, 2},      {255, 63, 3},    {256, 64, 4},   {257, 65, 5},
      {1030, 130, 1},  {515, 2100, 9}, {130, 3300, 33}, {70, 17, 300},  {130944, 3, 1},
      {131073, 17, 2}, {262200, 2, 1}, {5, 128, 1},     {300, 520, 12}, {1030, 384, 1},
      {700, 640, 22},  {513, 570, 31}};
  if (fast) shapes.insert(shapes.end(), {{8192, 4096, 17}, {16, 70000, 260}});
  for (const auto& [rows, columns, batch] : shapes) {
    for (const Fill fill : kFills) {
      all.push_back(cases::word_product(rows, columns, batch, fill));
      all.push_back(cases::exact_word_product(rows, columns, batch, fill));
    }
    if (rows < 1000 && batch < 10) all.push_back(cases::streamed_product(rows, columns));
  }
  for (uint32_t bits = 1; bits <= 32; ++bits) {
    for (const size_t count : {1U, 8U, 803U}) {
      for (const BitFields fields : {BitFields::top(3, count, bits), BitFields{1, count, bits, 0},
                                     BitFields{2, count, bits, 0, (1U << (bits - 1)) + 1}}) {
        all.push_back(cases::pack(fields));
        all.push_back(cases::unpack(fields));
      }
    }
  }
}

// Either side of the sizes that a GPU stages on threads, in rounds, and through all its buffer.
void add_copy_cases(std::vector<KernelCase>& all) {
  all.push_back(cases::copy(1000));
  const std::vector<std::array<size_t, 2>> shapes{
      {1, 1}, {5, 1001}, {70, 250001}, {3, 1100003}, {7, 9000001}};
  for (const auto& [rows, bytes] : shapes) all.push_back(cases::round_trip(rows, bytes));
  // No ring, then rings whose halves are under one row, exactly one, a few, and all the rows.
  for (const size_t ring_bytes : {0U, 2001U, 2002U, 7000U, 1U << 20U}) {
    all.push_back(cases::transfers(9, 1001, ring_bytes));
  }
}

// Rows, columns, batch and depth: either side of a pair of quads, a band and a group of queries,
// and with every dimension peeled.
void add_field_cases(std::vector<KernelCase>& all, bool fast) {
  std::vector<std::array<size_t, 4>> shapes{
      {1, 64, 1, 0},     {9, 192, 2, 0},   {130, 64, 3, 0},   {257, 128, 9, 0},
      {1100, 64, 4, 0},  {512, 128, 2, 1}, {700, 192, 11, 1}, {1030, 320, 5, 2},
      {2048, 512, 8, 3}, {70, 192, 33, 0}, {512, 128, 34, 1}, {2100, 64, 17, 0},
      {33, 576, 7, 0},   {520, 64, 50, 0}, {512, 128, 75, 1}};
  if (fast)
    shapes.insert(shapes.end(), {{2500, 1088, 75, 3},
                                 {1024, 4096, 70, 2},
                                 {9000, 320, 130, 0},
                                 {300, 2624, 41, 0},
                                 {700, 4224, 71, 1},
                                 {500, 2112, 65, 0}});
  for (const auto& [rows, columns, batch, depth] : shapes) {
    for (const uint32_t prime : {0U, 1073741789U}) {
      all.push_back(cases::strassen(prime, rows, columns, batch, depth));
      if (depth < 2)
        all.push_back(cases::strassen(prime, rows, columns, batch, depth, Fill::kMost));
    }
    if (depth > 0) all.push_back(cases::prepared_strassen(rows, columns, batch));
  }
}

// Rows either side of a word, a band and a slice; columns of a strip and a piece; batches of a
// group, and of the change of method.
void add_xor_cases(std::vector<KernelCase>& all, bool fast) {
  std::vector<std::array<size_t, 3>> shapes{
      {1, 64, 1},      {31, 128, 2},    {513, 576, 1},  {70, 12352, 3}, {300, 192, 23},
      {33, 64, 24},    {65, 128, 15},   {65, 128, 16},  {1, 64, 32},    {256, 128, 48},
      {529, 576, 33},  {40, 192, 131},  {131, 256, 2},  {97, 256, 40},  {1300, 320, 3},
      {1100, 320, 25}, {300, 4160, 17}, {529, 960, 33}, {600, 64, 2},   {600, 64, 3},
      {530, 256, 7},   {530, 256, 8},   {65, 512, 15},  {530, 1344, 2}};
  if (fast)
    shapes.insert(shapes.end(), {{9000, 8256, 5},
                                 {2100, 1088, 1024},
                                 {70001, 256, 1},
                                 {40001, 320, 70},
                                 {2100, 1024, 300}});
  for (const auto& [rows, columns, batch] : shapes) {
    for (const Fill fill : kFills) all.push_back(cases::xor_product(rows, columns, batch, fill));
    if (batch < 24) all.push_back(cases::xor_product(rows, columns, batch, Fill::kRandom, true));
  }
  for (const size_t blocks : {1U, 15U, 16U, 17U, 300U})
    all.push_back(cases::expand_keys(5, blocks));
  // Ranges either side of a CPU's piece and of the tree's ends. The last has enough leaves
  // for a GPU's thread to take a subtree of five levels.
  std::vector<std::array<uint32_t, 4>> trees{
      {2, 0, 0, 1},       {3, 1, 1, 1},          {1, 9, 0, 512}, {2, 9, 1, 257},
      {2, 12, 1791, 256}, {2, 22, 4194001, 303}, {300, 2, 1, 3}};
  if (fast) trees.insert(trees.end(), {{70000, 2, 0, 4}, {4100, 9, 19, 260}});
  for (const auto& [count, levels, first, leaves] : trees)
    all.push_back(cases::expand_points(count, levels, first, leaves));
}

void add_ring_cases(std::vector<KernelCase>& all, const RingShape& shape) {
  all.push_back(cases::ntt(shape));
  all.push_back(cases::inverse_ntt(shape));
  const uint32_t least = std::ranges::min(shape.primes);
  for (const uint32_t modulus : {2U, least, 2 * least}) all.push_back(cases::lift(shape, modulus));
  all.push_back(cases::uniform(shape));
  all.push_back(
      cases::ring_product({shape.degree, shape.primes, 2, 2, shape.fill}, 2, 17, Output::kAdd));
  for (const uint32_t bits : {1U, 11U, 26U, 32U}) all.push_back(cases::switch_modulus(shape, bits));
  all.push_back(cases::multiply(shape, Output::kAssign));
  all.push_back(cases::multiply(shape, Output::kAdd));
  all.push_back(cases::automorphism(shape, false));
  all.push_back(cases::automorphism(shape, true));
  if (shape.degree <= kMaxColumnDegree) {
    all.push_back(cases::column_product(shape, 5, Output::kAssign));
    all.push_back(cases::column_product(shape, (2 * shape.degree) + 300, Output::kAdd));
  }
}

void add_two_prime_cases(std::vector<KernelCase>& all, const RingShape& shape) {
  const uint64_t modulus = uint64_t{shape.primes[0]} * shape.primes[1];
  for (const uint64_t gadget :
       {modulus / (2 * std::min({shape.primes[0], shape.primes[1], 1U << 27U}) - 4), modulus >> 23U,
        (modulus >> 23U) + 1, modulus / 3}) {
    all.push_back(cases::round_to_digit(shape, gadget));
  }
  for (const int64_t bound : {kMostInSignedBytes, kMostInSignedBytes + 1, -kLeastInSignedBytes,
                              1 - kLeastInSignedBytes}) {
    all.push_back(cases::write_planes({shape.degree, shape.primes, 2, 48, shape.fill}, bound));
  }
}

// Every degree, with primes that transforms leave unreduced and the largest, and bases that are
// odd, the least and the greatest.
void add_cmux_cases(std::vector<KernelCase>& all, Fill fill) {
  for (const bool shared : {false, true}) {
    all.push_back(
        cases::cmux({2048, {33550337, 33538049}, 3, 5, fill}, (1U << 19U) - 3, 1U << 15U, shared));
  }
  for (size_t degree = 1024; degree <= kMaxCmuxDegree; degree *= 2) {
    all.push_back(cases::cmux({degree, {67043329, 1073643521}, 2, 1, fill}, kMaxCmuxBase,
                              kMaxCmuxBase - 1, false));
    all.push_back(cases::cmux({degree, {1073479681, 65537}, 1, 2, fill}, 1, 65536, true));
  }
  all.push_back(cases::cmux({1024, {18433, 12289}, 1, 1, fill}, 12288, 12287, false));
}

// Rows either side of a band and of the terms that a sum can take; columns either side of a tile.
void add_ring_products(std::vector<KernelCase>& all, Fill fill, bool fast) {
  std::vector<std::array<size_t, 3>> shapes{{1, 1, 1},  {15, 3, 1}, {17, 4, 3},
                                            {64, 2, 1}, {65, 5, 2}, {131, 1, 9}};
  if (fast) shapes.insert(shapes.end(), {{300, 9, 2}, {3, 41, 70}, {4200, 1, 1}});
  uint32_t bits = 1;
  for (const auto& [rows, columns, pairs] : shapes) {
    const RingShape shape{1024, {67104769, 1073643521}, 2 * pairs, columns, fill};
    all.push_back(
        cases::ring_product(shape, rows, bits, rows % 3 == 2 ? Output::kAdd : Output::kAssign));
    bits = (bits + 7) % 27;
  }
}

std::vector<KernelCase> all_cases(bool fast) {
  std::vector<KernelCase> all;
  add_word_cases(all, fast);
  add_copy_cases(all);
  add_field_cases(all, fast);
  add_xor_cases(all, fast);
  const std::vector<uint32_t> narrow{33550337, 33538049};
  const std::vector<uint32_t> wide{1073643521, 1073479681};
  // Just under 2^26, where transforms leave the most unreduced; then small; then the largest.
  const std::vector<uint32_t> mixed{67043329, 65537, 1073643521};
  for (const Fill fill : kFills) {
    for (size_t degree = 1024; degree <= 16384; degree *= 2) {
      add_ring_cases(all, {degree, mixed, 1, 2, fill});
    }
    add_ring_cases(all, {2048, narrow, 3, 7, fill});
    add_ring_products(all, fill, fast);
    add_cmux_cases(all, fill);
    add_two_prime_cases(all, {2048, narrow, 2, 3, fill});
    add_two_prime_cases(all, {1024, wide, 1, 2, fill});
  }
  all.push_back(cases::transpose({1024, wide, 2, 1024}));
  return all;
}

struct OpenDevice {
  std::string name;
  std::unique_ptr<Device> device;
};

// The reference is the slowest, so it runs each case once for all the devices. Returns the
// failures.
size_t run_case(const KernelCase& one, std::span<const OpenDevice> devices) {
  const Bytes wanted = result_on(*make_reference_device(), one);
  size_t failed = 0;
  for (const auto& [name, device] : devices) {
    if (result_on(*device, one) == wanted) continue;
    ++failed;
    std::cout << "  differs on " << name << ": " << one.kernel << " (" << one.shape << ")\n";
  }
  return failed;
}

int run_suite(std::vector<std::string> wanted) {
  const bool brief = std::erase(wanted, "--self-test") > 0;
  std::map<bool, std::vector<OpenDevice>> by_speed;
  size_t matched = 0;
  for (const TestDevice& entry : test_devices()) {
    if (wanted.empty() ? entry.name == "reference" : std::ranges::count(wanted, entry.name) == 0) {
      continue;
    }
    ++matched;
    auto device = entry.make();
    std::cout << entry.name << " (" << device->info().model << ")\n";
    by_speed[entry.affords == Effort::kLarge].push_back({entry.name, std::move(device)});
  }
  if (matched < wanted.size()) fail(ErrorKind::kInput, "a device that was named is not present");

  size_t passed = 0;
  size_t failed = 0;
  for (const auto& [fast, devices] : by_speed) {
    for (const KernelCase& one : brief ? std::vector<KernelCase>() : all_cases(fast)) {
      const size_t failures = run_case(one, devices);
      failed += failures;
      passed += devices.size() - failures;
    }
    for (const OpenDevice& one : devices) self_test(*one.device);
    passed += devices.size();
  }
  std::cout << passed << " passed, " << failed << " failed\n";
  return failed == 0 && passed > 0 ? 0 : 1;
}

}  // namespace
}  // namespace blindfetch::testing

int main(int argc, char** argv) {
  return blindfetch::run_main(
      "kernel-suite", [&] { return blindfetch::testing::run_suite({argv + 1, argv + argc}); });
}
