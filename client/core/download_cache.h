// Where a client keeps whole downloads between commands. The core decides what is kept and checks
// it (cached_downloads.h). Its caller supplies the storage (client/cache).
#pragma once

#include <optional>

#include "base/byte_source.h"
#include "proto/sha256.h"

namespace blindfetch {

// Names one download. Nothing in it depends on a key that is looked up.
struct DownloadId {
  enum class Part : uint8_t { kSlots, kCatalog };

  Digest
      origin;  // of the servers' addresses, the database's name, the partition, and whether a delta
  Digest version;  // of the whole manifest
  Part part;
};

// Storage that may lose or damage anything. No function throws for a failure of the storage, and
// several threads and processes may use the same storage at once.
class DownloadCache {
 public:
  virtual ~DownloadCache() = default;

  // Returns what is kept under `id`, unchecked. Reading the result may throw an Error.
  virtual std::optional<ByteSource> find(const DownloadId& id) = 0;

  // Returns whether a download of this size is within the cache's limit.
  virtual bool accepts(uint64_t size) const = 0;

  // Keeps `bytes` if it can, and then drops every other version from the same origin.
  virtual void store(const DownloadId& id, const ByteSource& bytes) = 0;

  // Drops what is kept under `id`.
  virtual void remove(const DownloadId& id) = 0;
};

}  // namespace blindfetch
