// Typed, owning handles to a device's memory.
#pragma once

#include <memory>
#include <vector>

#include "kernels/device.h"

namespace blindfetch {

// An array of items in a device's memory. Copies share the memory.
template <class Item>
class Buffer {
 public:
  // These make an empty buffer, one of `count` items with any contents, and a copy of `items`. The
  // last waits for the device.
  Buffer() = default;
  Buffer(Device& device, size_t count) { reserve(device, count); }
  Buffer(Device& device, const std::vector<Item>& items) : Buffer(device, items.size()) {
    device.upload(data(), bytes_of(items));
    device.wait();
  }

  // These return the address on the device, and the number of items that there is room for.
  Item* data() const { return memory_.data<Item>(); }
  size_t size() const { return size_; }

  // Makes room for at least `count` items, and returns their address. Growing loses the contents.
  // It grows by a quarter or more, so that slowly rising batches seldom allocate.
  Item* reserve(Device& device, size_t count) {
    if (count > size_) {
      const size_t least = size_ + (size_ / 4);
      const size_t wanted = count > least ? count : least;
      memory_ = {};
      size_ = 0;
      memory_ = device.allocate(wanted * sizeof(Item));
      size_ = wanted;
    }
    return data();
  }

  // Waits for the device, and returns a copy of all `size()` items.
  std::vector<Item> to_host(Device& device) const {
    std::vector<Item> items(size_);
    device.download(writable_bytes_of(items), data());
    device.wait();
    return items;
  }

 private:
  Allocation memory_;
  size_t size_ = 0;
};

// A ring whose tables have been copied to a device.
class DeviceRing {
 public:
  // Copies the tables, and waits for the device. `ring` need not outlive the copy.
  DeviceRing(Device& device, const Ring& ring)
      : primes_(device, ring.primes()), tables_(device, ring.tables()), view_(ring.view()) {
    view_.primes = primes_.data();
    view_.tables = tables_.data();
  }

  // Returns the view to pass to that device. It is valid for as long as this object lives.
  const RingView& view() const { return view_; }

 private:
  Buffer<Prime> primes_;
  Buffer<uint32_t> tables_;
  RingView view_;
};

}  // namespace blindfetch
