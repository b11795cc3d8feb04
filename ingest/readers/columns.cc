#include "ingest/readers/columns.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "layouts/keys/key_format.h"
#include "layouts/table/reader.h"

namespace blindfetch {

std::string unnamed_column(size_t index) { return concat("column ", index + 1); }

std::vector<std::string> split_names(std::string_view names) {
  std::vector<std::string> parts;
  for (size_t start = 0; start <= names.size();) {
    const size_t end = std::min(names.find(',', start), names.size());
    parts.emplace_back(trim_ascii(names.substr(start, end - start)));
    start = end + 1;
  }
  return parts;
}

std::optional<size_t> match_column(std::span<const std::string> header, std::string_view wanted) {
  auto found = std::ranges::find(header, trim_ascii(wanted));
  if (found == header.end()) {
    const auto fold = find_key_format("caseless")->normalize;
    const auto alike = [&, folded = fold(wanted)](const auto& name) {
      return fold(name) == folded;
    };
    if (std::ranges::count_if(header, alike) != 1) return std::nullopt;
    found = std::ranges::find_if(header, alike);
  }
  return static_cast<size_t>(found - header.begin());
}

KeyColumns start_cells(std::span<const std::string> header, const TableSource& source,
                       const RecordSink& sink, std::string_view advice) {
  const auto find = [&](const std::string& wanted, std::string_view flag) {
    if (const std::optional<size_t> index = match_column(header, wanted)) return *index;
    std::vector<std::string> names;
    for (const std::string& name : header.first(std::min<size_t>(header.size(), 30))) {
      names.push_back(quote(name));
    }
    fail(ErrorKind::kInput, "there is no column ", quote(wanted), " for ", flag,
         "; the header has ", join(names), names.size() < header.size() ? ", ..." : "", advice);
  };
  v1::TableLayout schema;
  schema.set_record_format(std::string(table::kCells));
  schema.mutable_columns()->Assign(header.begin(), header.end());
  KeyColumns key;
  if (!source.key) {
    key.indexes.push_back(0);
  } else if (source.has_keywords || match_column(header, *source.key)) {
    key.indexes.push_back(find(*source.key, "--keywords"));
  } else {
    for (const std::string& part : split_names(*source.key)) {
      key.indexes.push_back(find(part, "the key"));
    }
  }
  if (key.indexes.size() > 1) {
    for (const size_t index : key.indexes) schema.add_key_parts(header[index]);
  }
  schema.set_key_column(key.indexes.size() > 1 ? join(schema.key_parts(), ",")
                                               : header[key.indexes[0]]);
  if (source.partition) schema.set_partition_column(header[find(*source.partition, "--partition")]);
  sink.start(schema);
  return key;
}

void start_list(const std::string& column, const TableSource& source, const RecordSink& sink,
                std::string_view unit) {
  if (sink.describe) sink.describe({.unit = unit, .is_list = true});
  TableSource unkeyed = source;
  unkeyed.key.reset();
  start_cells(std::array{column}, unkeyed, sink);
}

}  // namespace blindfetch
