#include "ingest/readers/input_format.h"

#include "base/text.h"
#include "ingest/readers/blocklist_import.h"
#include "ingest/readers/copy_import.h"
#include "ingest/readers/foreign_formats.h"
#include "ingest/readers/json_import.h"
#include "ingest/readers/sqlite_import.h"

namespace blindfetch {
namespace {

// Returns an empty string for the formats that `import_text` tells apart.
std::string recognize_format(InputStream& input, const TableSource& source) {
  const std::string extension = ascii_lower(input.inner_name().extension().string());
  // Far enough to pass a licence in comments.
  const std::string_view start = input.look_ahead(256 * kKiB);
  refuse_text_format(start, extension);
  if (extension == ".csv" || extension == ".tsv" || extension == ".tab") return "";
  if (extension == ".jsonl" || extension == ".ndjson") {
    return input.squeezed_start().starts_with("[{") ? "json" : "";
  }
  const bool has_cells = !source.columns.empty() || source.quoting;
  if (extension == ".json" || (!has_cells && looks_like_json(start))) return "json";
  const bool wants_domains = !has_cells && !source.has_keywords && !source.has_ranges &&
                             (!source.key || ascii_lower(*source.key) == kDomainColumn);
  return wants_domains ? std::string(blocklist_format(start)) : "";
}

void import_database(InputStream& input, const TableSource& source, const RecordSink& sink) {
  if (!source.format.empty() || !source.columns.empty() || source.quoting) {
    fail(ErrorKind::kInput, "it is an SQLite database, which takes no --format, --columns or ",
         "--quoting; choose its columns with --query");
  }
  import_sqlite(input, source, sink);
}

}  // namespace

void import_input(InputStream& input, const TableSource& source, const RecordSink& sink) {
  require_valid(source);
  naming_input(input.name(), [&] {
    if (looks_like_sqlite(input.start())) {
      import_database(input, source, sink);
      return;
    }
    const std::string format =
        source.format.empty() ? recognize_format(input, source) : source.format;
    if (source.sql_table || source.sql_query) {
      fail(ErrorKind::kInput,
           "--table and --query apply to an SQLite database, and this is not one");
    }
    if (!format.empty()) require_options_fit(format, source);
    LineReader lines(input, source.lines);
    if (format == "json" || format == "map") {
      import_json(input, source, sink);
    } else if (format == "hosts") {
      import_hosts(lines, source, sink);
    } else if (format == "adblock") {
      import_adblock(lines, source, sink);
    } else if (format == "copy") {
      import_copy(lines, source, sink);
    } else {
      import_text(input, format, source, sink);
    }
  });
}

}  // namespace blindfetch
