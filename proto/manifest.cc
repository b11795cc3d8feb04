#include "proto/manifest.h"

#include "base/error.h"
#include "proto/sha256.h"

namespace blindfetch {

uint64_t slot_check(uint64_t index, ByteView contents) {
  return load_le<uint64_t>(sha256({bytes_of(std::array{index}), contents}).data());
}

bool slot_is_intact(uint64_t index, ByteView slot) {
  const ByteView contents = slot.first(slot.size() - kSlotCheckBytes);
  return slot_check(index, contents) == load_le<uint64_t>(&slot[contents.size()]);
}

std::string size_fault(const v1::Manifest& manifest) {
  if (manifest.slot_size() <= kSlotCheckBytes) return "its slots have no room for contents";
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
  return "";
}

}  // namespace blindfetch
