#include "client/core/cached_downloads.h"

#include <algorithm>

#include "base/progress.h"
#include "proto/canonical.h"
#include "proto/version.h"
#include "schemes/trivial/params.h"

namespace blindfetch {
namespace {

// Checking this much takes a few tenths of a second, as a query does over a usual link.
constexpr uint64_t kCachedBytesPerLookup = 64 * kMiB;

Digest origin_of(const Parties& parties, const v1::Database& database) {
  std::vector<std::string> fields;
  while (fields.size() < parties.size()) fields.push_back(parties.name(fields.size()));
  std::ranges::sort(fields);
  fields.insert(fields.end(),
                {database.name(), database.has_partition() ? "=" + database.partition() : ""});
  if (database.manifest().has_delta()) fields.emplace_back("delta");
  Sha256 hash;
  for (const std::string& field : fields) hash.add(sha256({bytes_of(field)}));
  return hash.finish();
}

}  // namespace

CachedDownloads::CachedDownloads(DownloadCache* cache, const Parties& parties,
                                 const v1::Database& database)
    : cache_(cache) {
  if (cache == nullptr) return;
  manifest_ = database.manifest();
  origin_ = origin_of(parties, database);
  version_ = sha256({canonical_encoding(manifest_)});
}

std::optional<Bytes> CachedDownloads::find_catalog() const {
  Bytes catalog;
  const auto take = [&](const ByteSource& kept) {
    catalog = kept.all();
    return is_catalog_of(manifest_, catalog);
  };
  if (!read(DownloadId::Part::kCatalog, manifest_.catalog_bytes(), take)) return std::nullopt;
  return catalog;
}

std::optional<ByteSource> CachedDownloads::find_slots(const ByteStoreFactory& make_store) const {
  std::shared_ptr<ByteStore> slots;
  const auto take = [&](const ByteSource& kept) {
    Progress progress("reading the cache", kept.size);
    slots = make_store();
    Sha256 hash;
    kept.for_each_piece([&](ByteView piece) {
      hash.add(piece);
      slots->append(piece);
      progress.advance(piece.size());
    });
    return finish_version(hash, manifest_) == manifest_.version();
  };
  if (!read(DownloadId::Part::kSlots, database_bytes(manifest_), take)) return std::nullopt;
  return slots->source().owning(slots);
}

void CachedDownloads::keep_catalog(ByteView catalog) const {
  if (cache_ != nullptr && !catalog.empty() && is_catalog_of(manifest_, catalog)) {
    cache_->store(id_of(DownloadId::Part::kCatalog), ByteSource::viewing(catalog));
  }
}

void CachedDownloads::keep_slots(const ByteSource& slots) const {
  if (cache_ != nullptr && cache_->accepts(slots.size) && are_slots_of(manifest_, slots)) {
    cache_->store(id_of(DownloadId::Part::kSlots), slots);
  }
}

bool CachedDownloads::read(DownloadId::Part part, uint64_t size,
                           const std::function<bool(const ByteSource&)>& take) const {
  if (cache_ == nullptr) return false;
  const std::optional<ByteSource> kept = cache_->find(id_of(part));
  if (!kept) return false;
  try {
    if (kept->size == size && take(*kept)) return true;
  } catch (const Error&) {
    return false;  // the failure may be the store's, so the cache is left as it is
  }
  cache_->remove(id_of(part));
  return false;
}

bool prefers_cached_slots(const v1::Manifest& manifest, const LookupOptions& options,
                          size_t lookups) {
  if (!options.scheme.empty()) return options.scheme == trivial::kName;
  const uint64_t size = database_bytes(manifest);
  // Past the limit on downloads, weighing the offers would rule `trivial` out.
  return divide_up(size, kCachedBytesPerLookup) <= lookups || size > options.most_download_bytes;
}

}  // namespace blindfetch
