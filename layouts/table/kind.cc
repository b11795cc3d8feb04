// The `table` layout's entry in the registry.
#include "layouts/table/description.h"
#include "layouts/table/reader.h"
#include "layouts/table/slot_reader.h"

namespace blindfetch::table {
namespace {

std::optional<std::string> sample_key(const v1::Manifest& manifest, ByteView /*catalog*/,
                                      const ByteSource& contents) {
  const SlotReader slots(manifest);
  std::optional<std::string> sample;
  slots.for_each_record(contents, [&](std::string_view key, StoredCells cells) {
    if (!sample && slots.stored().marked_count(cells) == 0) sample = typed_key(manifest, key);
  });
  return sample;
}

}  // namespace

LayoutKind layout_kind() {
  return {.name = kName,
          .revision = kRevision,
          .open = open,
          .describe = describe_records,
          .cell_names = record_cells,
          .suspect_change = suspect_change,
          .sample_key = sample_key,
          .has_deltas = true,
          .can_hide = true};
}

}  // namespace blindfetch::table
