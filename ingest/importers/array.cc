// From a file of binary records to an array.
#include "base/error.h"
#include "ingest/importers/importer.h"
#include "ingest/readers/unpack.h"
#include "layouts/array/builder.h"

namespace blindfetch::array {
namespace {

bool recognizes(BuildJob& job) { return !job.is_folder() && job.options.record_size; }

v1::Manifest build_from(BuildJob& job) {
  const BuildOptions& options = job.options;
  File file = job.input.take_file();
  if (options.any_for_text() || options.log_key) {
    fail(ErrorKind::kInput, "an array takes no option but --record-size, --slot-size and --batch");
  }
  if (!options.record_size) fail(ErrorKind::kInput, "an array needs --record-size");
  Builder builder(*options.record_size, options.slot_size.value_or(0), job.sink(),
                  options.check_bytes(), options.batch.has_value());
  const std::string name = file.name();
  // Binary records may start with any bytes, so only the name can say that they are zipped.
  InputStream input(std::move(file), {.may_be_gzip = named_gzip(name), .limits_expansion = false});
  unpack_by_name(input, {job.output.scratch_folder, &job.notices});
  return job.writer.finish(naming_input(name, [&] {
    Bytes piece(kMiB);
    while (const size_t size = input.read(piece)) builder.add(ByteView(piece).first(size));
    return builder.finish();
  }));
}

}  // namespace

Importer importer() { return {recognizes, build_from}; }

}  // namespace blindfetch::array
