#include "proto/manifest.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace blindfetch {
namespace {

std::string batch_fault(const v1::Manifest& manifest) {
  const uint64_t keys = manifest.batch().keys();
  const uint64_t buckets = manifest.batch().buckets();
  if (keys < kMinBatchKeys || keys > kMaxBatchKeys || buckets < keys || buckets > kMaxBuckets ||
      buckets % 3 != 0) {
    return concat("its batch code has ", buckets, " buckets for ", keys, " keys");
  }
  if (manifest.slots_per_lookup() != 1) return "its batch code needs look-ups of one slot";
  if (!product_within(manifest.slot_size(), buckets * bucket_slots(manifest), kMaxDatabaseBytes)) {
    return "its buckets are larger than the limit of " + format_size(kMaxDatabaseBytes);
  }
  return "";
}

}  // namespace

SlotCheck::SlotCheck(uint64_t first_index) : index_(first_index) {
  hash_.add(bytes_of(std::array{index_}));
}

uint64_t SlotCheck::finish() {
  const auto check = load_le<uint64_t>(hash_.finish().data());
  hash_.add(bytes_of(std::array{++index_}));
  return check;
}

ByteSource slot_contents(const ByteSource& slots, const v1::Manifest& manifest) {
  const uint64_t slot_size = manifest.slot_size();
  const uint64_t each = contents_bytes(manifest);
  return {slots.size / slot_size * each, [=](uint64_t offset, ByteSpan into) {
            while (!into.empty()) {
              const size_t size = std::min<uint64_t>(into.size(), each - (offset % each));
              slots.read((offset / each * slot_size) + (offset % each), into.first(size));
              offset += size;
              into = into.subspan(size);
            }
          }};
}

std::string size_fault(const v1::Manifest& manifest) {
  if (manifest.slot_size() <= check_bytes(manifest)) return "its slots have no room for contents";
  if (manifest.slots_per_lookup() == 0 || manifest.slots_per_lookup() > manifest.slot_count()) {
    return concat("a look-up takes ", manifest.slots_per_lookup(), " of its ",
                  manifest.slot_count(), " slots");
  }
  if (!product_within(manifest.slot_size(), manifest.slots_per_lookup(), kMaxLookupBytes)) {
    return "a look-up is larger than the limit of " + format_size(kMaxLookupBytes);
  }
  if (!product_within(manifest.slot_size(), manifest.slot_count(), kMaxDatabaseBytes)) {
    return "it is larger than the limit of " + format_size(kMaxDatabaseBytes);
  }
  if (manifest.lookups_per_key() > kMaxLookupsPerKey) {
    return concat("a key takes more than ", kMaxLookupsPerKey, " look-ups");
  }
  if (manifest.catalog_bytes() > kMaxCatalogBytes) {
    return "its catalog is larger than the limit of " + format_size(kMaxCatalogBytes);
  }
  if (manifest.partitions().slot_bytes() > kMaxDatabaseBytes ||
      manifest.partitions().index_bytes() > kMaxCatalogBytes) {
    return "its partitions are larger than the limits";
  }
  if (manifest.update_data().bytes() > kMaxDatabaseBytes) {
    return "its data for updates is larger than the limit";
  }
  if (manifest.hiding().sealed_bytes() > manifest.update_data().bytes()) {
    return "its data for updates is too short";
  }
  return manifest.has_batch() ? batch_fault(manifest) : "";
}

bool is_catalog_of(const v1::Manifest& manifest, ByteView catalog) {
  return catalog.size() == manifest.catalog_bytes() &&
         (catalog.empty() || text_of(sha256({catalog})) == manifest.catalog_hash());
}

std::string short_version(std::string_view version) {
  return to_hex(bytes_of(version.substr(0, 6)));
}

v1::Manifest with_delta(v1::Manifest base, const v1::Manifest& delta) {
  const v1::Delta& totals = delta.delta();
  base.set_version(delta.version());
  base.set_record_count(totals.record_count());
  if (base.has_table()) base.mutable_table()->set_key_count(totals.key_count());
  if (totals.partition_count() > 0 || base.has_partitions()) {
    base.mutable_partitions()->set_count(totals.partition_count());
  }
  return base;
}

uint64_t bucket_slots(const v1::Manifest& manifest) {
  const uint64_t third = manifest.batch().buckets() / 3;
  return third == 0 ? 0 : divide_up(manifest.slot_count(), third);
}

v1::Manifest bucket_manifest(const v1::Manifest& manifest) {
  constexpr std::string_view kLabel = "blindfetch bucket version";
  v1::Manifest bucket;
  bucket.set_version(
      std::string(text_of(sha256({bytes_of(kLabel), bytes_of(manifest.version())}))));
  bucket.set_slot_size(manifest.slot_size());
  bucket.set_slot_count(bucket_slots(manifest));
  bucket.set_slots_per_lookup(1);
  return bucket;
}

}  // namespace blindfetch
