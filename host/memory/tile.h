// The unit of data that is placed on a device, in host memory or on disk.
#pragma once

#include <memory>
#include <vector>

#include "base/direct_reader.h"
#include "base/error.h"
#include "kernels/device.h"

namespace blindfetch {

// A tile as it was read from disk. `bytes` lies within `buffer`.
struct HostCopy {
  Allocation buffer;
  ByteView bytes;
};

// A piece of a matrix that is loaded, evicted and scanned as a whole. Except for `read`, only the
// thread that holds the device may use it.
class Tile {
 public:
  virtual ~Tile() = default;

  // Returns the tile's size on the device.
  virtual size_t bytes() const = 0;

  // Returns the size of the buffer that `read` needs, which is whole pages.
  virtual size_t buffer_bytes() const = 0;

  // Reads the tile from disk, and returns where in `buffer` it lies. Throws if the read fails or a
  // checksum does not match.
  virtual ByteView read(ByteSpan buffer, Access access) const = 0;

  // Returns whether what `read` gives starts its buffer and is already in the device's order.
  virtual bool is_arranged() const { return true; }

  // Writes what `read` gave into `to`, in the device's order. `from` is a copy that the device can
  // read. It is called only if `is_arranged` is false.
  virtual void arrange(Device& /*device*/, const Allocation& /*to*/,
                       const uint8_t* /*from*/) const {}

  // Returns whether `fill` can load the tile.
  virtual bool comes_in_pieces() const { return false; }

  // Loads the tile into `to` on a GPU a piece at a time, with no host buffer of the tile's size.
  // Calls `step` after each piece.
  virtual void fill(Device& /*device*/, const Allocation& /*to*/,
                    const std::function<void()>& /*step*/) const {}

  // Makes sure that the disk has the tile. It is called before the tile is evicted from the device.
  virtual void save() {}

  // Computes the tile afresh after `read` threw `cause`, and returns its device memory. A tile that
  // cannot be computed throws `cause`.
  virtual Allocation rebuild(const Error& cause) { throw cause; }

  Allocation on_device;        // empty unless the tile is resident there
  HostCopy in_host;            // used only if the device has memory of its own
  bool is_registered = false;  // with a MemoryManager
};

using Tiles = std::vector<std::shared_ptr<Tile>>;

}  // namespace blindfetch
