#include "layouts/table/description.h"

#include "base/plural.h"
#include "base/text.h"
#include "layouts/keys/key_rules.h"
#include "layouts/table/cells.h"

namespace blindfetch::table {

LayoutDescription describe_records(const v1::Manifest& manifest) {
  const v1::TableLayout& table = manifest.table();
  const std::vector<std::string> columns(table.columns().begin(), table.columns().end());
  LayoutDescription all{
      .records =
          concat(manifest.record_count(), " under ",
                 counted(table.key_count(), manifest.key_format() == kWordFormat ? "word" : "key"),
                 ", ", format_size(table.record_bytes())),
      .lines = {{"key", concat(table.key_column(), " (", manifest.key_format(), ')')}},
      .members = {{"key_column", table.key_column()},
                  {"columns", columns},
                  {"key_count", table.key_count()},
                  {"record_bytes", table.record_bytes()}},
      .partition_column = table.partition_column()};
  if (table.record_format() == kCells) all.lines.emplace_back("columns", join(columns));
  if (!table.country().empty()) {
    all.lines.emplace_back("country", table.country());
    all.members.emplace_back("country", table.country());
  }
  if (manifest.lookups_per_key() > 1) {
    all.lines.emplace_back("search", concat("up to ", manifest.lookups_per_key(),
                                            " words, always in as many look-ups"));
    all.members.emplace_back("search_words", manifest.lookups_per_key());
  }
  if (!table.compression().empty()) {
    all.records += concat(" with ", table.compression());
    all.members.emplace_back("compression", table.compression());
  }
  if (manifest.catalog_bytes() > 0) {
    all.lines.emplace_back(
        "catalog", format_size(manifest.catalog_bytes()) + ", which a client downloads once");
    all.members.emplace_back("catalog_bytes", manifest.catalog_bytes());
  }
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

std::optional<std::string> typed_key(const v1::Manifest& manifest, std::string_view normal) {
  std::string key = KeyRules(manifest.key_format(), manifest.table()).text_of(normal);
  if (key.empty() || key.size() > 200 || printable(key) != key) return std::nullopt;
  return key;
}

}  // namespace blindfetch::table
