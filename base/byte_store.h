// Bytes that are appended now and read later.
#pragma once

#include <functional>
#include <memory>

#include "base/byte_source.h"

namespace blindfetch {

// Where long data is kept while it is worked on. Code that must do no I/O of its own takes one of
// these, and its caller decides whether the bytes stay in memory or go to a file (see Spool).
class ByteStore {
 public:
  virtual ~ByteStore() = default;

  // Returns how many bytes have been appended.
  virtual uint64_t size() const = 0;

  // Adds bytes at the end. Throws an Error if there is no room for them.
  virtual void append(ByteView bytes) = 0;

  // Fills `into` with the bytes from `offset`. Throws std::out_of_range if they pass the end.
  virtual void read_at(uint64_t offset, ByteSpan into) const = 0;

  // Returns a view of the bytes appended so far. It is valid for as long as the store lives.
  ByteSource source() const {
    return {size(), [this](uint64_t offset, ByteSpan into) { read_at(offset, into); }};
  }
};

// Makes an empty store each time that it is called.
using ByteStoreFactory = std::function<std::unique_ptr<ByteStore>()>;

// Returns an empty store that keeps everything in memory.
std::unique_ptr<ByteStore> make_memory_store();

}  // namespace blindfetch
