#include "host/memory/message_pool.h"

#include <algorithm>
#include <bit>

#include "base/sizes.h"

namespace blindfetch {
namespace {

constexpr size_t kPoolBlockBytes = 4 * kMiB;

// There are sixteen sizes in each doubling, so at most a sixteenth of a large buffer is wasted.
size_t buffer_size_for(size_t bytes) {
  return round_up(bytes, std::max<size_t>(256, std::bit_floor(bytes) / 16));
}

}  // namespace

SharedBytes MessagePool::take(size_t bytes, Secrecy secrecy) {
  if (bytes == 0) return {};
  const size_t size = buffer_size_for(bytes);
  std::unique_lock lock(mutex_);
  auto found = with_room_.lower_bound({size, 0});
  while (found == with_room_.end() || found->first != size) {
    lock.unlock();
    add_block(size);
    lock.lock();
    found = with_room_.lower_bound({size, 0});
  }
  const Key key = *found;
  Block& block = blocks_.at(key);
  const auto index = static_cast<size_t>(std::countr_zero(block.free));
  const uint64_t bit = uint64_t{1} << index;
  block.free ^= bit;
  if (block.free == 0) with_room_.erase(found);
  auto* const start = block.memory.data<uint8_t>();
  lock.unlock();

  const size_t wiped = secrecy == Secrecy::kSecret ? bytes : 0;
  const std::shared_ptr<uint8_t> owner(start + (index * size),
                                       [pool = shared_from_this(), key, bit, wiped](uint8_t* data) {
                                         wipe(data, wiped);
                                         pool->give_back(key, bit);
                                       });
  return {{owner.get(), bytes}, owner, start};
}

SharedBytes MessagePool::copy_of(ByteView bytes, Secrecy secrecy) {
  SharedBytes copy = take(bytes.size(), secrecy);
  std::copy_n(bytes.data(), bytes.size(), copy.data());
  return copy;
}

void MessagePool::add_block(size_t buffer_bytes) {
  size_t buffers = std::clamp<size_t>(kPoolBlockBytes / buffer_bytes, 1, 64);
  const auto is_too_much = [&] { return bytes() + (buffers * buffer_bytes) > most_bytes_; };
  if (is_too_much()) free_unused_since(Clock::time_point::max());
  if (is_too_much()) buffers = 1;
  const size_t size = round_up(buffers * buffer_bytes, kPageBytes);
  Block block{allocate_(size), size, UINT64_MAX >> (64 - buffers)};
  block.last_used = Clock::now();
  const std::scoped_lock lock(mutex_);
  const Key key{buffer_bytes, blocks_made_++};
  blocks_.emplace(key, std::move(block));
  with_room_.insert(key);
  bytes_ += size;
}

void MessagePool::give_back(Key key, uint64_t bit) {
  const std::scoped_lock lock(mutex_);
  Block& block = blocks_.at(key);
  if (block.free == 0) with_room_.insert(key);
  block.free |= bit;
  if (block.free == block.all) block.last_used = Clock::now();
}

void MessagePool::free_unused_since(Clock::time_point time) {
  std::vector<Allocation> unused;  // freeing is slow, so it outlasts the lock
  const std::scoped_lock lock(mutex_);
  std::erase_if(with_room_, [&](const Key& key) {
    Block& block = blocks_.at(key);
    if (block.free != block.all || block.last_used > time) return false;
    unused.push_back(std::move(block.memory));
    bytes_ -= block.bytes;
    blocks_.erase(key);
    return true;
  });
}

uint64_t MessagePool::bytes() const {
  const std::scoped_lock lock(mutex_);
  return bytes_;
}

}  // namespace blindfetch
