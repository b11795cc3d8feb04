// From records to a table.
#include "base/text.h"
#include "ingest/importers/record_settings.h"
#include "ingest/readers/columns.h"
#include "ingest/table_writer.h"

namespace blindfetch::table {
namespace {

constexpr uint64_t kDefaultSearchWords = 3;

void check_search_options(const blindfetch::BuildOptions& options) {
  if (options.keywords && (options.key || options.key_format || options.on_duplicate)) {
    fail(
        ErrorKind::kInput,
        "with --keywords the words are the keys; leave out --key, --key-format and --on-duplicate");
  }
  if (options.keywords == "") fail(ErrorKind::kInput, "--keywords needs a column's name");
  if (!options.show.empty() && !options.keywords)
    fail(ErrorKind::kInput, "--show needs --keywords");
  if (!options.search_words) return;
  if (options.show.empty())
    fail(ErrorKind::kInput,
         "--search-words needs --show; without it, a search may have any number of words");
  if (*options.search_words == 0 || *options.search_words > kMaxLookupsPerKey) {
    fail(ErrorKind::kInput, "--search-words must be from 1 to ", kMaxLookupsPerKey);
  }
}

void choose_shown(const blindfetch::BuildOptions& options, const v1::TableLayout& schema,
                  BuildOptions& settings) {
  if (options.show.empty()) return;
  const std::vector<std::string> columns(schema.columns().begin(), schema.columns().end());
  std::vector<std::string>& shown = settings.show;
  const auto is_shown = [&](const std::string& name) {
    return std::ranges::count(shown, name) > 0;
  };
  for (const std::string& given : options.show) {
    std::string name(trim_ascii(given));
    if (schema.record_format() != kJson) {
      const std::optional<size_t> index = match_column(columns, name);
      if (!index) fail(ErrorKind::kInput, "there is no column ", quote(name), " for --show");
      name = columns[*index];
    }
    if (name.empty() || !is_utf8(name))
      fail(ErrorKind::kInput, "--show needs the names of columns");
    if (!is_shown(name)) shown.push_back(std::move(name));
  }
  if (!schema.partition_column().empty() && !is_shown(schema.partition_column())) {
    fail(ErrorKind::kInput, "--show must name the column of --partition too");
  }
  settings.search_words =
      options.search_words.value_or(is_shown(schema.key_column()) ? 1 : kDefaultSearchWords);
}

std::string quoted_list(std::vector<std::string> keys) {
  std::ranges::transform(keys, keys.begin(), quote);
  return join(keys);
}

// Returns what the operator should know of the finished table.
std::vector<std::string> remarks_on(const Builder& builder) {
  std::vector<std::string> remarks;
  const Unfiled& unfiled = builder.unfiled();
  if (unfiled.records > 0) {
    remarks.push_back(concat("records with no word in ", quote(builder.schema().key_column()),
                             ", which no search finds: ", unfiled.records));
  }
  if (unfiled.words > 0) {
    remarks.push_back(concat("words whose records pass --max-value ",
                             format_size(builder.options().max_value),
                             ", for which a search gives only their number: ", unfiled.words,
                             ", such as ", quoted_list(unfiled.some_words)));
  }
  if (builder.schema().has_unmarked_numbers()) {
    remarks.emplace_back(
        "some numbers have neither + nor 00; if they are in national form, give --country");
  }
  if (const CostlyKeys& costly = builder.costly_keys(); !costly.keys.empty()) {
    remarks.push_back(concat("every look-up pays for the records of ", quoted_list(costly.keys),
                             "; without them it would move ", format_size(costly.bytes_without),
                             " and not ", format_size(costly.bytes_with)));
  }
  return remarks;
}

bool recognizes(BuildJob& /*job*/) { return true; }

v1::Manifest build_from(BuildJob& job) {
  const blindfetch::BuildOptions& options = job.options;
  if (options.range || options.sorted || options.page) {
    fail(ErrorKind::kInput, "--range, --sorted and --page are for the layout sorted");
  }
  check_search_options(options);
  std::unique_ptr<Builder> builder;
  std::string implied_format;
  uint64_t records = 0;
  read_records(job, {[&](v1::TableLayout schema) {
                       BuildOptions settings = record_settings(job, implied_format, schema);
                       choose_shown(options, schema, settings);
                       schema.set_no_compress(options.no_compress);
                       builder = std::make_unique<Builder>(std::move(settings), schema);
                     },
                     [&](std::string_view key, std::span<const std::string> cells, uint64_t line) {
                       builder->add(key, cells, line);
                       ++records;
                     },
                     [&](std::string_view format) { implied_format = format; }});
  return naming_input(input_name(job), [&] {
    if (records > 0 && builder->unfiled().records == records) {
      fail(ErrorKind::kInput, "no record has a word in ", quote(builder->schema().key_column()));
    }
    v1::Manifest manifest = write_table(*builder, job.writer);
    for (const std::string& remark : remarks_on(*builder)) {
      job.notices << printable(concat(input_name(job), ": ", remark)) << '\n';
    }
    return manifest;
  });
}

}  // namespace

Importer importer() { return {recognizes, build_from}; }

}  // namespace blindfetch::table
