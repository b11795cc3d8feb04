// Secrets: drawn from the operating system, sampled without branching, and wiped when dropped.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "crypto/security.h"
#include "proto/sha256.h"

namespace blindfetch {

template <class Item>
struct WipingAllocator {
  using value_type = Item;  // NOLINT(readability-identifier-naming): the standard's name

  WipingAllocator() = default;
  template <class Other>
  explicit WipingAllocator(const WipingAllocator<Other>& /*other*/) {}

  Item* allocate(size_t count) { return std::allocator<Item>().allocate(count); }
  void deallocate(Item* items, size_t count) {
    wipe(items, count * sizeof(Item));
    std::allocator<Item>().deallocate(items, count);
  }
  bool operator==(const WipingAllocator&) const = default;
};

template <class Item>
using Secret = std::vector<Item, WipingAllocator<Item>>;

// All ones if a and b are equal, else zero, without a branch.
inline uint32_t equal_mask(uint32_t a, uint32_t b) {
  return (((a ^ b) | (0U - (a ^ b))) >> 31U) - 1;
}

void fill_with_secrets(ByteSpan bytes);

// A hash of fresh randomness, which may be shown to anyone.
Digest fresh_public_seed();

// Uniform in {-1, 0, 1}.
Secret<int8_t> sample_ternary(size_t count);

// The discrete Gaussian of deviation kErrorDeviation, to 63 bits of precision.
Secret<int8_t> sample_errors(size_t count);

}  // namespace blindfetch
