// A store of bytes that holds a few in memory, and the rest in a temporary file.
#pragma once

#include <filesystem>
#include <optional>

#include "base/byte_store.h"
#include "base/file.h"
#include "base/sizes.h"

namespace blindfetch {

// A ByteStore whose memory is bounded. Its temporary file has no name, and goes when it does.
class Spool final : public ByteStore {
 public:
  static constexpr size_t kDefaultMemory = 8 * kMiB;

  // Holds at most `memory` bytes in memory. The file is made only when they are passed, in `folder`
  // or, if that is empty, in the system's temporary folder.
  explicit Spool(size_t memory = kDefaultMemory, std::filesystem::path folder = {})
      : memory_(memory), folder_(std::move(folder)) {}

  // Returns a factory of spools whose files go in `folder`.
  static ByteStoreFactory factory(const std::filesystem::path& folder = {});

  uint64_t size() const override { return spilled_ + tail_.size(); }
  void append(ByteView bytes) override;
  void read_at(uint64_t offset, ByteSpan into) const override;

  // Gives the disk back for bytes that will not be read again, where the file system can.
  void discard(uint64_t offset, uint64_t size);

 private:
  size_t memory_;
  std::filesystem::path folder_;
  std::optional<File> file_;
  uint64_t spilled_ = 0;
  Bytes tail_;
};

}  // namespace blindfetch
