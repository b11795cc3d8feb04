// The unit that the host places: a piece of a matrix, on a device, in the host's memory or on disk.
#pragma once

#include <memory>
#include <vector>

#include "base/direct_reader.h"
#include "base/error.h"
#include "kernels/device.h"

namespace blindfetch {

// What a read gave.
struct HostCopy {
  Allocation buffer;
  ByteView bytes;
};

// But for `read`, only the thread that has the device uses it.
class Tile {
 public:
  virtual ~Tile() = default;

  // On the device.
  virtual size_t bytes() const = 0;
  // Of the buffer that `read` needs: whole pages.
  virtual size_t buffer_bytes() const = 0;
  // From disk, checked.
  virtual ByteView read(ByteSpan buffer, Access access) const = 0;

  // Whether a read starts its buffer and is in the device's order. If not, `arrange` follows.
  virtual bool is_arranged() const { return true; }
  virtual void arrange(Device& /*device*/, const Allocation& /*to*/,
                       const uint8_t* /*from*/) const {}

  // Where it can, it comes to stay on a GPU a piece at a time, with no buffer of its own size. That
  // calls `step` after each piece.
  virtual bool comes_in_pieces() const { return false; }
  virtual void fill(Device& /*device*/, const Allocation& /*to*/,
                    const std::function<void()>& /*step*/) const {}

  // Before it leaves the device: makes sure that the disk has it.
  virtual void save() {}
  // After a read has failed: makes it afresh on the device, or throws.
  virtual Allocation rebuild(const Error& cause) { throw cause; }

  Allocation on_device;
  HostCopy in_host;  // only beside a device with memory of its own
};

using Tiles = std::vector<std::shared_ptr<Tile>>;

}  // namespace blindfetch
