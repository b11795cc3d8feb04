// Copies of queries to a device and of answers from it, which overlap its computing.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "base/shared_bytes.h"
#include "kernels/device.h"

namespace blindfetch {

// To its caller, each copy takes effect in order with the device's computing. In fact the bytes
// cross the bus on the copy streams, to and from two rings in the device's memory, and only a copy
// within that memory is in order. So one batch's queries go up, and another's answers come down,
// while a third is multiplied. No call waits for the device.
//
// Rows that lie at equal steps within one block of host memory cross in one copy.
class Transfers {
 public:
  // The work that was given to the device between two calls of `end_step`.
  struct Step {
    Event computed;                 // the device can start on the next step
    Event finished;                 // the downloads have arrived too
    std::vector<SharedBytes> held;  // the host memory of the copies; keep it until `finished`
    size_t uploaded_bytes = 0;
  };

  // Each ring takes `ring_bytes` of the device's memory when it is first used. Rows that are too
  // long for it are copied on the compute stream. So are all rows if it is zero, which suits a CPU.
  Transfers(Device& device, size_t ring_bytes);

  // Copies each of `rows`, which are all of one size, to a row of `to`.
  void upload(Rows<uint8_t> to, std::span<const SharedBytes> rows);

  // Does the same on the compute stream, and so leaves no copy of the rows in a ring.
  void upload_in_order(Rows<uint8_t> to, std::span<const SharedBytes> rows);

  // Copies bytes that the caller keeps valid and untouched until the step has finished.
  void upload(void* to, ByteView from);

  // Copies a row of `from` to each of `rows`, which are all of one size. Later calls of the device
  // may overwrite `from` at once. The host may read `rows` when the step has finished.
  void download(std::span<const SharedBytes> rows, Rows<const uint8_t> from);

  // Ends the current step, and returns it without waiting.
  Step end_step();

  // Waits for all the device's streams, even if it has failed, and drops the current step. After
  // that, the device uses no host memory of any step.
  void abandon() noexcept;

 private:
  // Memory of the device that one stream writes and another reads. A position counts bytes from
  // the first use, and so never wraps.
  struct CopyRing {
    struct Range {
      uint64_t start;
      Event read;  // its reader is done with it
    };

    CopyRing(DeviceStream writes, DeviceStream reads) : writer(writes), reader(reads) {}

    DeviceStream writer;
    DeviceStream reader;
    Allocation memory;
    uint64_t end = 0;
    std::deque<Range> ranges;  // those that the writer is not yet ordered after, oldest first
  };

  // A range is at most half a ring, so that the next can be written while it is read.
  size_t rows_in_a_range(size_t row_bytes) const { return ring_bytes_ / 2 / row_bytes; }

  void allocate(CopyRing& ring);

  // Takes the ring's next `bytes`, and calls write(address) and read(address), which queue copies
  // on the ring's two streams. Events order the write after earlier reads, and the read after it.
  template <class Write, class Read>
  void pass_through(CopyRing& ring, size_t bytes, const Write& write, const Read& read);

  Device& device_;
  size_t ring_bytes_;
  CopyRing uploads_{DeviceStream::kUpload, DeviceStream::kCompute};
  CopyRing downloads_{DeviceStream::kCompute, DeviceStream::kDownload};
  Step step_;
};

}  // namespace blindfetch
