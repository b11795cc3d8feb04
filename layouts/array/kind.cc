// The `array` layout's entry in the registry.
#include "base/text.h"
#include "layouts/array/reader.h"
#include "layouts/registry.h"

namespace blindfetch::array {
namespace {

LayoutDescription describe(const v1::Manifest& manifest) {
  const uint64_t size = manifest.array().record_size();
  return {.records = concat(manifest.record_count(), " of ", format_size(size)),
          .members = {{"record_size", size}}};
}

std::string suspect_change(const v1::Manifest& earlier, const v1::Manifest& built) {
  if (earlier.array().record_size() == built.array().record_size()) return "";
  return describe_change("record size", earlier.array().record_size(), built.array().record_size());
}

}  // namespace

LayoutKind layout_kind() {
  return {.name = kName,
          .revision = kRevision,
          .open = open,
          .describe = describe,
          .suspect_change = suspect_change};
}

}  // namespace blindfetch::array
