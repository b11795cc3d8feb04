#include "ingest/build.h"

#include "base/error.h"
#include "base/text.h"
#include "host/storage/database.h"
#include "host/storage/database_writer.h"
#include "ingest/readers/folder_import.h"
#include "ingest/readers/hashes_import.h"
#include "ingest/readers/log_import.h"
#include "ingest/readers/secrets.h"
#include "ingest/table_writer.h"
#include "layouts/array/reader.h"
#include "layouts/ct_log/builder.h"
#include "layouts/ct_log/reader.h"
#include "layouts/files/reader.h"
#include "layouts/table/reader.h"

namespace blindfetch {
namespace {

v1::Manifest build_array(File file, const BuildOptions& options, const SlotSink& sink) {
  if (options.any_for_text()) {
    fail(ErrorKind::kInput, "an array takes no option but --record-size and --slot-size");
  }
  if (!options.record_size) fail(ErrorKind::kInput, "an array needs --record-size");
  array::Builder builder(*options.record_size, options.slot_size.value_or(0), sink);
  const std::string name = file.name();
  // Binary records may start with any bytes, so only the name can say that they are zipped.
  InputStream input(std::move(file), {.may_be_gzip = named_gzip(name), .limits_expansion = false});
  return naming_input(name, [&] {
    Bytes piece(kMiB);
    while (const size_t size = input.read(piece)) builder.add(ByteView(piece).first(size));
    return builder.finish();
  });
}

void note_unfiled(const InputStream& input, const table::Builder& builder) {
  const table::Unfiled& unfiled = builder.unfiled();
  if (unfiled.records > 0) {
    input.note(concat("records with no word in ", quote(builder.schema().key_column()),
                      ", which no search finds: ", unfiled.records));
  }
  if (unfiled.words == 0) return;
  std::vector<std::string> shown(unfiled.some_words.size());
  std::ranges::transform(unfiled.some_words, shown.begin(), quote);
  input.note(concat(
      "words whose records pass --max-value ", format_size(builder.options().max_value),
      ", for which a search gives only their number: ", unfiled.words, ", such as ", join(shown)));
}

v1::Manifest build_table(InputStream& input, const BuildOptions& options, DatabaseWriter& writer,
                         const std::filesystem::path& scratch_folder) {
  if (options.record_size) fail(ErrorKind::kInput, "a table takes no --record-size");
  if (options.keywords && (options.key || options.key_format || options.on_duplicate)) {
    fail(
        ErrorKind::kInput,
        "with --keywords the words are the keys; leave out --key, --key-format and --on-duplicate");
  }
  if (options.keywords == "") fail(ErrorKind::kInput, "--keywords needs a column's name");
  std::unique_ptr<table::Builder> builder;
  uint64_t records = 0;
  import_table(input, options.source(),
               {[&](v1::TableLayout schema) {
                  const table::BuildOptions settings = options.for_table(scratch_folder);
                  settings.save_rules(schema);
                  builder = std::make_unique<table::Builder>(settings, std::move(schema));
                },
                [&](std::string_view key, std::span<const std::string> cells, uint64_t line) {
                  builder->add(key, cells, line);
                  ++records;
                }});
  return naming_input(input.name(), [&] {
    if (records > 0 && builder->unfiled().records == records) {
      fail(ErrorKind::kInput, "no record has a word in ", quote(builder->schema().key_column()));
    }
    v1::Manifest manifest = write_table(*builder, writer);
    note_unfiled(input, *builder);
    return manifest;
  });
}

// `source` is a stream or a folder.
template <class Source>
bool is_hashes(Source& source, const BuildOptions& options) {
  const bool fits = !options.any_for_tables() && !options.record_size;
  if (options.layout == hashes::kName && !fits) {
    fail(ErrorKind::kInput,
         "the layout hashes takes no option but --slot-size, --encoding and --on-duplicate");
  }
  return options.layout ? *options.layout == hashes::kName : fits && looks_like_hashes(source);
}

bool is_log(InputStream& input, const BuildOptions& options) {
  if (options.layout) return *options.layout == ct_log::kName;
  return !options.any_for_tables() && !options.on_duplicate && looks_like_log(input);
}

Built build_log(InputStream& input, const BuildOptions& options, const SlotSink& sink,
                const std::filesystem::path& scratch_folder) {
  if (options.any_for_tables() || options.on_duplicate || options.record_size) {
    fail(ErrorKind::kInput, "the layout ct-log takes no option but --slot-size and --encoding");
  }
  ct_log::Builder builder(scratch_folder);
  naming_input(input.name(), [&] {
    import_log(input, [&](ByteView leaf) { builder.add(leaf); }, options.force);
  });
  return builder.finish(options.slot_size.value_or(0), sink);
}

Built build_files(const std::filesystem::path& folder, const BuildOptions& options,
                  const SlotSink& sink, const Destination& output, std::ostream& notices) {
  if (options.any_for_text() || options.record_size ||
      options.layout.value_or(std::string(files::kName)) != files::kName) {
    fail(
        ErrorKind::kInput, folder.string(),
        " is a folder, so its layout is files, which takes no option but --slot-size and --hidden");
  }
  const FolderOptions walk{output.file.id(), Secrets(options.secret_paths, options.token_file),
                           options.hidden, [&](const std::string& name, std::string_view reason) {
                             notices << concat("skipped ", printable(name), ": ", reason, '\n');
                           }};
  return files::build(find_files(folder, walk), options.slot_size.value_or(0), sink);
}

}  // namespace

table::BuildOptions BuildOptions::for_table(const std::filesystem::path& scratch_folder) const {
  table::BuildOptions settings;
  settings.key_format =
      keywords ? std::string(kWordFormat) : key_format.value_or(settings.key_format);
  settings.on_duplicate = on_duplicate.value_or(settings.on_duplicate);
  settings.max_value = max_value.value_or(settings.max_value);
  settings.slot_size = slot_size.value_or(0);
  settings.scratch_folder = scratch_folder;
  return settings;
}

TableSource BuildOptions::source() const {
  // Room for a header, and for a record within the limit however it is quoted and padded.
  const uint64_t room = 4 * (std::min(max_value.value_or(table::kDefaultMaxValue), kGiB) + kMiB);
  return {format.value_or(""),
          keywords ? keywords : key,
          keywords.has_value(),
          partition,
          columns,
          quoting,
          {.most_bytes = std::min(room, kMaxLineBytes),
           .length_advice = room < kMaxLineBytes ? "; a record that long is past --max-value" : "",
           .zero_advice = "; for binary records, --record-size"}};
}

Input Input::open(const std::filesystem::path& path) {
  if (std::error_code ignored; path != "-" && std::filesystem::is_directory(path, ignored)) {
    return {path, std::nullopt};
  }
  return {path, File::open(path)};
}

std::string Input::database_name() const {
  if (file) return path == "-" ? "stdin" : printable(unzipped_name(path).stem().string());
  // As it was written, less any final slash, unless that is only dots.
  const std::filesystem::path whole = (std::filesystem::absolute(path) / "").lexically_normal();
  return printable(whole.parent_path().filename().string());
}

v1::Manifest build_database(Input input, const BuildOptions& options, const Destination& output,
                            std::ostream& notices) {
  if (options.slot_size == 0U) fail(ErrorKind::kInput, "--slot-size cannot be 0");
  DatabaseWriter writer(output.file, output.scratch_folder);
  const SlotSink sink = [&](ByteView piece, bool ends_slot) { writer.add(piece, ends_slot); };
  if (const RangeFolder ranges{input.path, options.encoding};
      !input.file && is_hashes(ranges, options)) {
    return writer.finish(build_hashes(ranges, options.for_table(output.scratch_folder),
                                      options.force, sink, notices));
  }
  if (!input.file) {
    const Built built = build_files(input.path, options, sink, output, notices);
    return writer.finish(built.manifest, built.catalog);
  }
  File& file = *input.file;
  if (Database::looks_like_one(file)) {
    fail(ErrorKind::kInput, file.name(), " is a blindfetch database already; serve it as it is");
  }
  if (const auto reason =
          Secrets(options.secret_paths, options.token_file).reason_against(file, options.hidden)) {
    fail(ErrorKind::kInput, file.name(), " is not for publishing: ", *reason);
  }
  if (options.layout == files::kName) {
    fail(ErrorKind::kInput, "--layout files needs a folder, and ", file.name(), " is not one");
  }
  if (options.layout ? *options.layout == array::kName : options.record_size.has_value()) {
    return writer.finish(build_array(std::move(file), options, sink));
  }
  InputStream text(std::move(file));
  text.take_as_text(options.encoding, &notices);
  if (is_hashes(text, options)) {
    return writer.finish(
        build_hashes(text, options.for_table(output.scratch_folder), options.force, sink));
  }
  if (is_log(text, options)) {
    const Built built = build_log(text, options, sink, output.scratch_folder);
    return writer.finish(built.manifest, built.catalog);
  }
  return build_table(text, options, writer, output.scratch_folder);
}

}  // namespace blindfetch
