// The `table` layout's entry in the registry.
#include "base/text.h"
#include "layouts/keys/key_format.h"
#include "layouts/registry.h"
#include "layouts/table/reader.h"

namespace blindfetch::table {
namespace {

LayoutDescription describe(const v1::Manifest& manifest) {
  const v1::TableLayout& table = manifest.table();
  const std::vector<std::string> columns(table.columns().begin(), table.columns().end());
  LayoutDescription all{
      .records = concat(manifest.record_count(), " under ", table.key_count(),
                        manifest.key_format() == kWordFormat ? " words, " : " keys, ",
                        format_size(table.record_bytes())),
      .lines = {{"key", concat(table.key_column(), " (", manifest.key_format(), ')')}},
      .members = {{"key_column", table.key_column()},
                  {"columns", columns},
                  {"key_count", table.key_count()},
                  {"record_bytes", table.record_bytes()}},
      .partition_column = table.partition_column()};
  if (table.record_format() == kCells) all.lines.emplace_back("columns", join(columns));
  if (!table.on_duplicate().empty()) all.members.emplace_back("on_duplicate", table.on_duplicate());
  if (table.max_value() != 0) all.members.emplace_back("max_value", table.max_value());
  return all;
}

std::vector<std::string> record_cells(const v1::Manifest& manifest) {
  if (manifest.table().record_format() == kJson) return {"json"};
  return {manifest.table().columns().begin(), manifest.table().columns().end()};
}

std::string suspect_change(const v1::Manifest& earlier, const v1::Manifest& built) {
  const v1::TableLayout& from = earlier.table();
  const v1::TableLayout& to = built.table();
  if (from.key_column() != to.key_column()) {
    return describe_change("key column", quote(from.key_column()), quote(to.key_column()));
  }
  if (from.partition_column().empty() || from.partition_column() == to.partition_column())
    return "";
  return describe_change("partition column", quote(from.partition_column()),
                         quote(to.partition_column()));
}

}  // namespace

LayoutKind layout_kind() {
  return {.name = kName,
          .revision = kRevision,
          .open = open,
          .describe = describe,
          .cell_names = record_cells,
          .suspect_change = suspect_change};
}

}  // namespace blindfetch::table
