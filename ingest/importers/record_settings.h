// What the importers of the layouts `table` and `sorted` share.
#pragma once

#include "ingest/records.h"

namespace blindfetch {

// Returns the name of a job's first input, for messages.
inline std::string input_name(const BuildJob& job) {
  return job.input.path == "-" ? "standard input" : job.input.path.string();
}

// Returns the settings of a job's builder, and completes the schema from the job's options.
// `implied_format` is the key format that the input implies, or empty. Throws kInput for an option
// that does not apply to records.
table::BuildOptions record_settings(const BuildJob& job, std::string_view implied_format,
                                    v1::TableLayout& schema);

}  // namespace blindfetch
