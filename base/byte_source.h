// Bytes that can be read at any offset, and may be too many to hold.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>

#include "base/bytes.h"
#include "base/sizes.h"

namespace blindfetch {

// A length, and a function that reads any range within it. Copies read the same bytes.
struct ByteSource {
  // Returns a source that owns `bytes`.
  static ByteSource holding(Bytes bytes) {
    const auto held = std::make_shared<const Bytes>(std::move(bytes));
    return {held->size(), [held](uint64_t offset, ByteSpan into) {
              std::ranges::copy(ByteView(*held).subspan(offset, into.size()), into.begin());
            }};
  }

  // Returns a source that refers to `bytes`, which must outlive it.
  static ByteSource viewing(ByteView bytes) {
    return {bytes.size(), [bytes](uint64_t offset, ByteSpan into) {
              std::ranges::copy(bytes.subspan(offset, into.size()), into.begin());
            }};
  }

  // Returns the same source, which also keeps `owner` alive.
  ByteSource owning(std::shared_ptr<const void> owner) const {
    return {size, [whole = read, owner = std::move(owner)](uint64_t offset, ByteSpan into) {
              whole(offset, into);
            }};
  }

  // Returns a source of the `length` bytes from `start`, which must lie within this one.
  ByteSource slice(uint64_t start, uint64_t length) const {
    return {length,
            [whole = read, start](uint64_t offset, ByteSpan into) { whole(start + offset, into); }};
  }

  // Calls visit(ByteView) on the bytes from front to back. Every piece but the last has
  // `piece_bytes`, and is valid only during its call.
  template <class Visit>
  void for_each_piece(Visit visit, size_t piece_bytes = kMiB) const {
    Bytes piece;
    for (uint64_t offset = 0; offset < size; offset += piece.size()) {
      piece.resize(std::min<uint64_t>(piece_bytes, size - offset));
      read(offset, piece);
      visit(ByteView(piece));
    }
  }

  // Reads all the bytes into memory, and returns them.
  Bytes all() const {
    Bytes bytes(size);
    if (size > 0) read(0, bytes);
    return bytes;
  }

  uint64_t size = 0;

  // Fills `into` with the bytes from `offset`. The caller keeps the range within `size`.
  std::function<void(uint64_t offset, ByteSpan into)> read;
};

}  // namespace blindfetch
