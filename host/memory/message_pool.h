// The host memory of queries and answers.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <set>

#include "base/shared_bytes.h"
#include "kernels/device.h"

namespace blindfetch {

// Whether bytes must be wiped once they are not needed, as a party's shares and seeds must.
enum class Secrecy : uint8_t { kPublic, kSecret };

// Hands out pinned buffers and uses them again, since pinning memory takes longer than a scan.
// Buffers of one size are cut from blocks of a few MiB, lowest first, so that those of a batch
// mostly lie side by side and cross the bus together. Each is freed by itself, so a slow reader
// holds only its own. It is safe to use from several threads, and must be held by a shared_ptr.
class MessagePool : public std::enable_shared_from_this<MessagePool> {
 public:
  using Clock = std::chrono::steady_clock;

  // Blocks come from `allocate`. Before it grows past `most_bytes`, it frees the unused ones.
  // Past that, a new block has a single buffer, so that a few held buffers cannot keep many times
  // their size.
  MessagePool(PinnedAllocator allocate, uint64_t most_bytes)
      : allocate_(std::move(allocate)), most_bytes_(most_bytes) {}

  // Returns a buffer, which may hold another client's bytes until all of it has been written. It
  // may outlive the pool's owner.
  SharedBytes take(size_t bytes, Secrecy secrecy = Secrecy::kPublic);

  // Returns a buffer that holds a copy of `bytes`.
  SharedBytes copy_of(ByteView bytes, Secrecy secrecy = Secrecy::kPublic);

  // Frees the blocks that have not been used since `time`.
  void free_unused_since(Clock::time_point time);

  // Returns the size of all its blocks.
  uint64_t bytes() const;

 private:
  struct Block {
    Allocation memory;
    size_t bytes;
    uint64_t all;         // a bit for each of its buffers
    uint64_t free = all;  // the bits of those that are not taken
    Clock::time_point last_used;
  };

  // A block's size of buffer, and its number in the order in which blocks were made.
  using Key = std::pair<size_t, uint64_t>;

  void add_block(size_t buffer_bytes);
  void give_back(Key key, uint64_t bit);

  PinnedAllocator allocate_;
  uint64_t most_bytes_;

  mutable std::mutex mutex_;  // guards the rest
  std::map<Key, Block> blocks_;
  std::set<Key> with_room_;
  uint64_t blocks_made_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace blindfetch
