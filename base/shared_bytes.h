// Bytes that are passed on without being copied.
#pragma once

#include <memory>
#include <utility>

#include "base/bytes.h"

namespace blindfetch {

// A range of host memory, and a share in its ownership. Copies and slices refer to the same bytes,
// which are freed with the last of them.
class SharedBytes {
 public:
  // Holds no bytes.
  SharedBytes() = default;

  // Takes over a vector.
  explicit SharedBytes(Bytes bytes) {
    auto owner = std::make_shared<Bytes>(std::move(bytes));
    bytes_ = *owner;
    block_ = owner.get();
    owner_ = std::move(owner);
  }

  // Refers to `bytes`, which `owner` keeps alive. See `block` for the last argument.
  SharedBytes(ByteSpan bytes, std::shared_ptr<const void> owner, const void* block)
      : bytes_(bytes), owner_(std::move(owner)), block_(block) {}

  // These make it a contiguous range, which converts to a ByteView or a ByteSpan.
  uint8_t* data() const { return bytes_.data(); }
  size_t size() const { return bytes_.size(); }
  bool empty() const { return bytes_.empty(); }
  uint8_t* begin() const { return data(); }
  uint8_t* end() const { return data() + size(); }

  // Returns `count` of the bytes, from `offset`.
  SharedBytes slice(size_t offset, size_t count) const {
    return {bytes_.subspan(offset, count), owner_, block_};
  }

  // Identifies the allocation that the bytes lie in. One copy by a GPU can take several ranges of
  // the same block, but never of two.
  const void* block() const { return block_; }

 private:
  ByteSpan bytes_;
  std::shared_ptr<const void> owner_;
  const void* block_ = nullptr;
};

}  // namespace blindfetch
