// Reading and keeping the catalog and the whole slots of a database, checked against their hashes.
// Nothing here sees a key.
#pragma once

#include "client/core/download_cache.h"
#include "client/core/options.h"
#include "client/core/parties.h"

namespace blindfetch {

// The cache's view of one version of one database, as some servers serve it.
class CachedDownloads {
 public:
  // Without a cache, it finds and keeps nothing.
  CachedDownloads() = default;
  // `cache` may be null, and must otherwise outlive this.
  CachedDownloads(DownloadCache* cache, const Parties& parties, const v1::Database& database);

  // Returns the catalog, if the cache has the one that the manifest names.
  std::optional<Bytes> find_catalog() const;

  // Returns every slot, if the cache has those of the manifest's version. They are copied to a new
  // store before they are checked, so nothing that happens to the cache later can change them.
  std::optional<ByteSource> find_slots(const ByteStoreFactory& make_store) const;

  // These keep a download, unless it does not match the manifest.
  void keep_catalog(ByteView catalog) const;
  void keep_slots(const ByteSource& slots) const;

 private:
  DownloadId id_of(DownloadId::Part part) const { return {origin_, version_, part}; }
  // Returns whether the part is kept with this size, and `take` read and accepted it. Drops it from
  // the cache if it is wrong.
  bool read(DownloadId::Part part, uint64_t size,
            const std::function<bool(const ByteSource&)>& take) const;

  DownloadCache* cache_ = nullptr;
  v1::Manifest manifest_;
  Digest origin_{};
  Digest version_{};
};

// Returns whether that many look-ups should use a cached database without weighing the server's
// offers. A cached database is checked whole, so for a large one and few keys, queries are faster.
bool prefers_cached_slots(const v1::Manifest& manifest, const LookupOptions& options,
                          size_t lookups);

}  // namespace blindfetch
