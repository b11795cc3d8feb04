// The `files` layout's entry in the registry.
#include "base/text.h"
#include "layouts/files/reader.h"
#include "layouts/registry.h"

namespace blindfetch::files {
namespace {

LayoutDescription describe(const v1::Manifest& manifest) {
  const uint64_t bytes = manifest.files().file_bytes();
  return {.records = concat(
              manifest.record_count(), manifest.record_count() == 1 ? " file, " : " files, ",
              format_size(bytes), ", in a catalog of ", format_size(manifest.catalog_bytes())),
          .members = {{"record_bytes", bytes}, {"catalog_bytes", manifest.catalog_bytes()}}};
}

}  // namespace

LayoutKind layout_kind() {
  return {.name = kName, .revision = kRevision, .open = open, .describe = describe};
}

}  // namespace blindfetch::files
