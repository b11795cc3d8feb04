#include "ingest/build.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "host/storage/database.h"
#include "ingest/hidden_records.h"
#include "ingest/importers/importer.h"
#include "ingest/readers/secrets.h"
#include "ingest/readers/sqlite_import.h"
#include "ingest/readers/unpack.h"
#include "layouts/registry.h"

namespace blindfetch {
namespace {

void require_publishable(File& file, const BuildOptions& options) {
  if (Database::looks_like_one(file)) {
    fail(ErrorKind::kInput, file.name(), " is a blindfetch database already; serve it as it is");
  }
  if (const auto reason =
          Secrets(options.secret_paths, options.token_file).reason_against(file, options.hidden)) {
    fail(ErrorKind::kInput, file.name(), " is not for publishing: ", *reason);
  }
}

// Before any is read, so that a misspelt name does not cost a long build.
void require_more_publishable(const Input& first, const BuildOptions& options) {
  std::vector<FileId> seen;
  if (first.file && !options.more_inputs.empty()) seen.push_back(first.file->id());
  for (const std::string& path : options.more_inputs) {
    // A pipe can be opened only once, and its contents cannot be checked.
    if (std::error_code ignored; std::filesystem::is_other(path, ignored)) continue;
    File file = File::open(path);
    require_publishable(file, options);
    if (std::ranges::count(seen, file.id()) > 0) {
      fail(ErrorKind::kInput, file.name(), " is given twice, which would repeat its records");
    }
    seen.push_back(file.id());
  }
}

void refuse_more_inputs(const BuildJob& job, std::string_view layout) {
  if (job.options.more_inputs.empty() || layout == "table" || layout == "sorted") return;
  fail(ErrorKind::kInput, "only a table is built from several inputs, and the layout of ",
       printable(job.input.path.string()), " is ", layout,
       job.is_folder() ? "; put them in one folder"
                       : "; join them, as in `cat A B | blindfetch-server build -`");
}

v1::Manifest import_input(BuildJob job, bool is_for_hiding) {
  const std::array importers{
#define BLINDFETCH_LAYOUT(layout) std::pair(layout::layout_kind(), layout::importer()),
#include "layouts/registry.inc"
#undef BLINDFETCH_LAYOUT
  };
  const std::optional<std::string>& named = job.options.layout;
  for (const auto& [kind, importer] : importers) {
    if (named ? *named != kind.name : !importer.recognizes(job)) continue;
    refuse_more_inputs(job, kind.name);
    if (is_for_hiding) require_hideable(kind);
    return importer.build(job);
  }
  fail(ErrorKind::kInput, "there is no layout ", quote(named.value_or("")));
}

}  // namespace

table::BuildOptions BuildOptions::for_table(const std::filesystem::path& scratch_folder) const {
  table::BuildOptions settings;
  settings.key_format =
      keywords ? std::string(kWordFormat) : key_format.value_or(settings.key_format);
  settings.on_duplicate = on_duplicate.value_or(settings.on_duplicate);
  settings.max_value = max_value.value_or(settings.max_value);
  settings.slot_size = slot_size.value_or(0);
  settings.batch_keys = batch.value_or(0);
  settings.check_bytes = check_bytes();
  settings.scratch_folder = scratch_folder;
  return settings;
}

TableSource BuildOptions::source() const {
  // Room for a header, and for a record within the limit however it is quoted and padded.
  const uint64_t room = 4 * (std::min(max_value.value_or(table::kDefaultMaxValue), kGiB) + kMiB);
  const std::optional<std::string>& named_key = range ? range : key;
  return {format.value_or(""),
          keywords ? keywords : named_key,
          keywords.has_value(),
          partition,
          columns,
          quoting,
          {.most_bytes = std::min(room, kMaxLineBytes),
           .length_advice = room < kMaxLineBytes ? "; a record that long is past --max-value" : "",
           .zero_advice = "; for binary records, --record-size"},
          true,
          keywords ? "" : key_format.value_or(country ? "phone" : ""),
          range.has_value(),
          sql_table,
          sql_query};
}

Input Input::open(const std::filesystem::path& path) {
  if (std::error_code ignored; path != "-" && std::filesystem::is_directory(path, ignored)) {
    return {path, std::nullopt};
  }
  return {path, File::open(path)};
}

bool Input::is_sqlite() const {
  Bytes start(file && file->is_regular() ? std::min<uint64_t>(file->size(), 100) : 0);
  if (file) file->read_at(0, start);
  return looks_like_sqlite(text_of(start));
}

File Input::take_file() {
  if (!file) refuse_folder();
  return std::move(*file);
}

void Input::refuse_folder() const {
  fail(ErrorKind::kInput, path.string(),
       " is a folder, so its layout is files, which takes no option but --slot-size and --hidden");
}

std::string Input::database_name() const {
  if (file) return path == "-" ? "stdin" : printable(inner_name_of(path).stem().string());
  // As it was written, less any final slash, unless that is only dots.
  const std::filesystem::path whole = (std::filesystem::absolute(path) / "").lexically_normal();
  return printable(whole.parent_path().filename().string());
}

v1::Manifest build_database(Input input, const BuildOptions& options, const Destination& output,
                            std::ostream& notices) {
  if (options.slot_size == 0U) fail(ErrorKind::kInput, "--slot-size cannot be 0");
  if (options.batch && (*options.batch < kMinBatchKeys || *options.batch > kMaxBatchKeys)) {
    fail(ErrorKind::kInput, "--batch must be from ", kMinBatchKeys, " to ", kMaxBatchKeys, " keys");
  }
  if (input.file) require_publishable(*input.file, options);
  require_more_publishable(input, options);
  if (!options.hiding_secret)
    return import_input({std::move(input), options, output, notices}, false);
  table::require_slot_size(options.for_table({}));
  File plain = File::temporary(output.scratch_folder);
  import_input({std::move(input), for_plain_form(options), {plain, output.scratch_folder}, notices},
               true);
  return write_hidden(Database(std::move(plain)), options, output);
}

}  // namespace blindfetch
