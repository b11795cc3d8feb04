// Secrets: drawn from the operating system, sampled without branching, and wiped when dropped.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "crypto/security.h"
#include "proto/sha256.h"

namespace blindfetch {

// A standard allocator that zeroes memory before it frees it.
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

// A vector whose memory is zeroed when it is freed or outgrown.
template <class Item>
using Secret = std::vector<Item, WipingAllocator<Item>>;

// Returns all ones if a and b are equal, or else zero, without a branch.
inline uint32_t equal_mask(uint32_t a, uint32_t b) {
  return (((a ^ b) | (0U - (a ^ b))) >> 31U) - 1;
}

// Fills `bytes` from the system's secure generator. Throws a kUnavailable Error if that fails.
void fill_with_secrets(ByteSpan bytes);

// Returns a hash of fresh randomness, which may be shown to anyone.
Digest fresh_public_seed();

// Returns `count` values that are uniform in {-1, 0, 1}.
Secret<int8_t> sample_ternary(size_t count);

// Returns `count` values from the discrete Gaussian of deviation kErrorDeviation, which is sampled
// to 63 bits of precision.
Secret<int8_t> sample_errors(size_t count);

}  // namespace blindfetch
