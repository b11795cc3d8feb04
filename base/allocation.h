// Owned blocks of memory, on the host or on a device.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

namespace blindfetch {

inline constexpr size_t kPageBytes = 4096;

// A block of memory with no element type. Copies share the block, which is freed with the last of
// them. The address may be a GPU's, and the host must not then read through it.
class Allocation {
 public:
  // Owns nothing, and converts to false.
  Allocation() = default;

  // Takes over the block at `address`, and later frees it by calling `free(address)`.
  template <class Free>
  Allocation(void* address, Free free)
      : block_(static_cast<std::byte*>(address), std::move(free)) {}

  // Returns the block's address as a pointer to `Item`, or null if there is no block.
  template <class Item = void>
  Item* data() const {
    return reinterpret_cast<Item*>(block_.get());
  }

  explicit operator bool() const { return block_ != nullptr; }

  // Returns whether another copy holds the same block.
  bool is_shared() const { return block_.use_count() > 1; }

  // Returns a handle to the same block that also keeps `other` alive, and drops it only after
  // letting go of the block. A Reservation attached so outlasts the memory that it accounts for.
  template <class Other>
  Allocation holding(Other other) const {
    return {data(), [block = *this, other = std::move(other)](void* /*address*/) mutable {
              block = {};
              other = {};
            }};
  }

 private:
  std::shared_ptr<std::byte> block_;
};

// A block that only makes some work faster. Its source empties it when it needs the room.
using OptionalMemory = std::shared_ptr<Allocation>;

// Returns zeroed host memory that is aligned for vector loads, in huge pages if it is large. A
// multiple of kPageBytes starts on a page, as direct reads need. Throws if memory has run out.
Allocation allocate_aligned(size_t bytes);

}  // namespace blindfetch
