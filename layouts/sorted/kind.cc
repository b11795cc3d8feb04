// The `sorted` layout's entry in the registry.
#include "base/text.h"
#include "layouts/sorted/reader.h"
#include "layouts/table/description.h"

namespace blindfetch::sorted {
namespace {

LayoutDescription describe(const v1::Manifest& manifest) {
  const v1::TableLayout& schema = manifest.table();
  LayoutDescription all = table::describe_records(manifest);
  if (manifest.key_format() == kRangeFormat) {
    const std::vector<std::string> kinds(schema.range_kinds().begin(), schema.range_kinds().end());
    all.lines.emplace_back("values", join(kinds));
    all.members.emplace_back("range_kinds", kinds);
  } else {
    all.lines.emplace_back("page", concat(schema.page_keys(), " keys"));
    all.members.emplace_back("page_keys", schema.page_keys());
  }
  return all;
}

// For a range, that is the first value in its text.
std::optional<std::string> sample_key(const v1::Manifest& manifest, ByteView /*catalog*/,
                                      const ByteSource& contents) {
  const table::StoredRecords stored(manifest);
  const table::Column start = table::key_columns(manifest.table())[0];
  std::optional<std::string> sample;
  const Bytes slot = contents.slice(0, contents_bytes(manifest)).all();
  for_each_record(stored, slot, [&](std::string_view key, table::StoredCells cells) {
    if (sample) return;
    if (manifest.key_format() != kRangeFormat) {
      sample = table::typed_key(manifest, key);
    } else if (const std::string text = join(start.texts(stored.own_cells(cells)));
               !trim_ascii(text).empty()) {
      sample = trim_ascii(std::string_view(text).substr(0, text.find('/')));
    }
  });
  return sample;
}

}  // namespace

LayoutKind layout_kind() {
  return {.name = kName,
          .revision = kRevision,
          .open = open,
          .describe = describe,
          .cell_names = table::record_cells,
          .suspect_change = table::suspect_change,
          .sample_key = sample_key,
          .has_deltas = true};
}

}  // namespace blindfetch::sorted
