// The `files` layout's entry in the registry.
#include "base/plural.h"
#include "base/text.h"
#include "layouts/files/reader.h"
#include "layouts/registry.h"

namespace blindfetch::files {
namespace {

LayoutDescription describe(const v1::Manifest& manifest) {
  const uint64_t bytes = manifest.files().file_bytes();
  return {.records = concat(counted(manifest.record_count(), "file"), ", ", format_size(bytes),
                            ", in a catalog of ", format_size(manifest.catalog_bytes())),
          .members = {{"record_bytes", bytes}, {"catalog_bytes", manifest.catalog_bytes()}}};
}

std::optional<std::string> first_name(const v1::Manifest& manifest, ByteView catalog,
                                      const ByteSource& /*contents*/) {
  const std::vector<Entry> entries = read_catalog(manifest, catalog);
  return entries.empty() ? std::nullopt : std::optional<std::string>(entries[0].name);
}

}  // namespace

LayoutKind layout_kind() {
  return {.name = kName,
          .revision = kRevision,
          .open = open,
          .describe = describe,
          .sample_key = first_name};
}

}  // namespace blindfetch::files
