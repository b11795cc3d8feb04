// The `hashes` layout's entry in the registry.
#include "base/plural.h"
#include "base/text.h"
#include "layouts/hashes/reader.h"
#include "layouts/registry.h"

namespace blindfetch::hashes {
namespace {

LayoutDescription describe(const v1::Manifest& manifest) {
  const std::string& algorithm = manifest.hashes().algorithm();
  return {.records = counted(manifest.record_count(), algorithm + " hash", algorithm + " hashes"),
          .members = {{"algorithm", algorithm}}};
}

std::vector<std::string> record_cells(const v1::Manifest& /*manifest*/) {
  return {"hash", "count"};
}

std::string suspect_change(const v1::Manifest& earlier, const v1::Manifest& built) {
  if (earlier.hashes().algorithm() == built.hashes().algorithm()) return "";
  return describe_change("hashes", earlier.hashes().algorithm(), built.hashes().algorithm());
}

}  // namespace

LayoutKind layout_kind() {
  return {.name = kName,
          .revision = kRevision,
          .open = open,
          .describe = describe,
          .cell_names = record_cells,
          .suspect_change = suspect_change,
          .has_deltas = true,
          .can_hide = true};
}

}  // namespace blindfetch::hashes
