#include "server/import/build.h"

#include "base/error.h"
#include "base/text.h"
#include "host/database.h"
#include "host/database_writer.h"
#include "schemes/layouts/array.h"
#include "schemes/layouts/table.h"
#include "server/import/table_import.h"

namespace blindfetch {
namespace {

bool named_gzip(const std::filesystem::path& path) {
  return ascii_lower(path.extension().string()) == ".gz";
}

std::filesystem::path unzipped_name(const std::filesystem::path& path) {
  return named_gzip(path) ? path.stem() : path.filename();
}

// Errors about the input's contents start with its name.
template <class Read>
v1::Manifest naming_input(const std::string& name, Read read) {
  try {
    return read();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInput) throw;
    fail(ErrorKind::kInput, name, ": ", error.what());
  }
}

v1::Manifest build_array(File file, const BuildOptions& options, const SlotSink& sink) {
  if (options.any_for_tables()) {
    fail(ErrorKind::kInput,
         "an array takes no --format, --key, --key-format, --on-duplicate or --max-value");
  }
  if (!options.record_size) fail(ErrorKind::kInput, "an array needs --record-size");
  array::Builder builder(*options.record_size, options.slot_size.value_or(0), sink);
  const std::string name = file.name();
  // Binary records may start with any bytes, so only the name can say that they are zipped.
  InputStream input(std::move(file), named_gzip(name));
  return naming_input(name, [&] {
    Bytes piece(kMiB);
    while (const size_t size = input.read(piece)) builder.add(ByteView(piece).first(size));
    return builder.finish();
  });
}

v1::Manifest build_table(File file, const BuildOptions& options, const SlotSink& sink,
                         const std::filesystem::path& scratch_folder) {
  if (options.record_size) fail(ErrorKind::kInput, "a table takes no --record-size");
  table::BuildOptions settings;
  settings.key_format = options.key_format.value_or(settings.key_format);
  settings.on_duplicate = options.on_duplicate.value_or(settings.on_duplicate);
  settings.max_value = options.max_value.value_or(settings.max_value);
  settings.slot_size = options.slot_size.value_or(0);
  settings.scratch_folder = scratch_folder;
  table::Builder builder(settings);
  const std::string name = file.name();
  const TableSource source{options.format.value_or(""),
                           ascii_lower(unzipped_name(name).extension().string()), options.key};
  InputStream input(std::move(file), true);
  return naming_input(name,
                      [&] { return builder.finish(import_table(input, source, builder), sink); });
}

}  // namespace

v1::Manifest build_database(File input, const BuildOptions& options, File& output,
                            const std::filesystem::path& scratch_folder) {
  if (options.slot_size == 0U) fail(ErrorKind::kInput, "--slot-size cannot be 0");
  const bool is_array =
      options.layout ? *options.layout == array::kName : options.record_size.has_value();
  if (!is_array && Database::looks_like_one(input)) {
    fail(ErrorKind::kInput, input.name(), " is a blindfetch database already; serve it as it is");
  }
  DatabaseWriter writer(output, scratch_folder);
  const SlotSink sink = [&](ByteView contents) { writer.add_slot(contents); };
  return writer.finish(is_array ? build_array(std::move(input), options, sink)
                                : build_table(std::move(input), options, sink, scratch_folder));
}

std::string database_name(const std::filesystem::path& path) {
  return path == "-" ? "stdin" : printable(unzipped_name(path).stem().string());
}

}  // namespace blindfetch
