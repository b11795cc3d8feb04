#include "layouts/sorted/catalog.h"

#include <algorithm>

#include "layouts/table/cells.h"

namespace blindfetch::sorted {

Catalog::Catalog(const v1::Manifest& manifest, Bytes bytes) : bytes_(std::move(bytes)) {
  if (!is_catalog_of(manifest, bytes_)) refuse_inconsistent("its catalog does not match it");
  for (size_t next = 0; next < bytes_.size() && least_keys_.size() < manifest.slot_count();) {
    const std::string_view least = table::take_cell(bytes_, next).value_or("");
    if (least <= (least_keys_.empty() ? "" : least_keys_.back())) {
      refuse_inconsistent("the keys of its catalog are not in order");
    }
    least_keys_.push_back(least);
  }
  if (least_keys_.size() + 1 != manifest.slot_count()) {
    refuse_inconsistent("its catalog does not have a key for each slot");
  }
}

uint64_t Catalog::slot_of(std::string_view key) const {
  return static_cast<uint64_t>(std::ranges::upper_bound(least_keys_, key) - least_keys_.begin());
}

}  // namespace blindfetch::sorted
