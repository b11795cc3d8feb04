#include "tests/support/batches.h"

#include <map>

#include "layouts/batch/code.h"

namespace blindfetch::testing {

std::vector<uint64_t> unmatchable_slots(const v1::Manifest& manifest) {
  const batch::Code code(manifest);
  std::map<std::array<uint64_t, 3>, std::vector<uint64_t>> by_buckets;
  for (uint64_t slot = 0; slot < manifest.slot_count(); ++slot) {
    const auto places = code.places(slot);
    auto& sharing = by_buckets[{places[0].bucket, places[1].bucket, places[2].bucket}];
    sharing.push_back(slot);
    if (sharing.size() == 4) return sharing;
  }
  return {};
}

}  // namespace blindfetch::testing
