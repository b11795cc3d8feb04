// The `ct-log` layout's entry in the registry.
#include "base/plural.h"
#include "base/text.h"
#include "layouts/ct_log/reader.h"
#include "layouts/registry.h"

namespace blindfetch::ct_log {
namespace {

LayoutDescription describe(const v1::Manifest& manifest) {
  const std::string root = to_hex(bytes_of(manifest.ct_log().root_hash()));
  return {.records = counted(manifest.record_count(), "leaf", "leaves"),
          .lines = {{"root", root}},
          .members = {{"root_hash", root}, {"catalog_bytes", manifest.catalog_bytes()}}};
}

}  // namespace

LayoutKind layout_kind() {
  return {.name = kName, .revision = kRevision, .open = open, .describe = describe};
}

}  // namespace blindfetch::ct_log
