// Output that a stalled reader cannot block.
#pragma once

#include <memory>
#include <string_view>

namespace blindfetch {

// Writes lines to a descriptor on a background thread. It is safe to use from several threads.
class LineWriter {
 public:
  // Writes to `descriptor`, which it never closes.
  explicit LineWriter(int descriptor);

  // Queues `line`, which includes its line end, and waits up to half a second for it to be written.
  // It does not wait while the reader is behind. Returns false, and drops the line, if 1 MiB is
  // already queued.
  bool write(std::string_view line);

 private:
  struct Queue;
  // The writing thread shares it, since that may be stuck until the process ends.
  std::shared_ptr<Queue> queue_;
};

}  // namespace blindfetch
