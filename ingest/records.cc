#include "ingest/records.h"

namespace blindfetch {

void read_records(BuildJob& job, const RecordSink& sink) {
  import_table(job.text(), job.options.source(), sink);
}

void read_records(const std::string& path, const BuildOptions& options, std::ostream& notices,
                  const RecordSink& sink) {
  InputStream input(File::open(path));
  input.take_as_text(options.encoding, &notices);
  import_table(input, options.source(), sink);
}

std::string name_line(const BuildJob& /*job*/, uint64_t line) { return concat("line ", line); }

}  // namespace blindfetch
