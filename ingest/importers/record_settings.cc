#include "ingest/importers/record_settings.h"

#include "layouts/keys/phone.h"

namespace blindfetch {

table::BuildOptions record_settings(const BuildJob& job, std::string_view implied_format,
                                    v1::TableLayout& schema) {
  const BuildOptions& options = job.options;
  if (options.record_size) fail(ErrorKind::kInput, "a table takes no --record-size");
  if (options.log_key)
    fail(ErrorKind::kInput, "--log-key is for a tiled log, and this input is records");
  table::BuildOptions settings = options.for_table(job.output.scratch_folder);
  if (options.range) {
    settings.key_format = kRangeFormat;
  } else if (options.key_format) {
    settings.key_format = key_format_for_option(*options.key_format);
  } else if (!options.keywords && (options.country || !implied_format.empty())) {
    settings.key_format = options.country ? kPhoneFormat : implied_format;
  }
  if (options.country) {
    if (settings.key_format != kPhoneFormat)
      fail(ErrorKind::kInput, "--country is for --key-format phone");
    schema.set_country(require_country(*options.country));
  }
  settings.limits_growth = !options.force;
  settings.price = options.price;
  settings.name_line = [&job](uint64_t line) { return name_line(job, line); };
  settings.save_rules(schema);
  return settings;
}

}  // namespace blindfetch
