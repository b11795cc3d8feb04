#include "ingest/records.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "ingest/readers/column_order.h"
#include "ingest/readers/input_format.h"
#include "ingest/readers/rejects.h"
#include "ingest/readers/unpack.h"
#include "layouts/keys/key_format.h"

namespace blindfetch {
namespace {

// Reads inputs one after another into one sink, as if all had the first one's columns.
class RecordReader {
 public:
  // `kept` has the paths that the rejects must not replace.
  RecordReader(const BuildOptions& options, const std::filesystem::path& scratch_folder,
               std::vector<std::string> kept, std::ostream& notices,
               std::vector<RecordOrigin>& origins, const RecordSink& sink)
      : options_(options),
        source_(options.source()),
        notices_(notices),
        origins_(origins),
        sink_(sink) {
    source_.scratch_folder = scratch_folder;
    if (!options.rejects) return;
    kept.insert(kept.end(), options.more_inputs.begin(), options.more_inputs.end());
    kept.insert(kept.end(), options.secret_paths.begin(), options.secret_paths.end());
    rejects_.emplace(*options.rejects, kept);
  }

  // Returns whether the input had any records.
  bool read(InputStream& input) {
    const uint64_t before = added_ + rejected_;
    origins_.push_back({input.name(), last_line_});
    current_ = {};
    import_input(input, TableSource(source_),
                 {[this](const v1::TableLayout& schema) { current_.schema = schema; },
                  std::bind_front(&RecordReader::add, this),
                  [this](std::string_view name) { current_.key_format = name; },
                  [this](const InputForm& form) {
                    origins_.back().unit = form.unit;
                    current_.is_list = form.is_list;
                  },
                  [this](const std::string& fault, auto cells, uint64_t line) {
                    begin_records();
                    reject(fault, cells, line);
                  }});
    return added_ + rejected_ > before;
  }

  void finish() {
    if (!first_) naming_input(origins_.back().name, [&] { begin_records(); });
    if (!rejects_) return;
    if (rejected_ > 0 && added_ == 0) {
      fail(ErrorKind::kInput, "every record was rejected, so check --key and --key-format; ",
           first_fault_);
    }
    rejects_->publish();
    if (rejected_ == 0) return;
    notices_ << printable(concat("records set aside in ", options_.rejects.value_or(""), ": ",
                                 rejected_, " of ", added_ + rejected_, ", such as ", first_fault_))
             << '\n';
  }

 private:
  // What a reader has said of its input.
  struct Described {
    v1::TableLayout schema;
    std::string key_format;
    bool is_list = false;
    bool has_begun = false;
  };

  // This waits for an input's first record, since an empty file has no columns to agree with.
  void begin_records() {
    if (std::exchange(current_.has_begun, true)) return;
    if (first_) {
      align_columns(*first_);
      return;
    }
    first_ = current_;
    if (!current_.key_format.empty()) {
      if (sink_.imply_key_format) sink_.imply_key_format(current_.key_format);
      if (source_.key_format.empty()) source_.key_format = current_.key_format;
    }
    if (!current_.is_list) source_.key = current_.schema.key_column();
    if (rejects_) rejects_->start(current_.schema, current_.is_list);
    sink_.start(current_.schema);
  }

  void align_columns(const Described& first) {
    order_.reset();
    if (!current_.key_format.empty() && source_.key_format.empty()) {
      fail(ErrorKind::kInput, "its keys have the format ", current_.key_format,
           ", and those before it need not; give --key-format ", current_.key_format);
    }
    if (first.is_list && current_.is_list) return;
    order_.emplace(first.schema, current_.schema, "the input before it").require_same();
    if (!std::ranges::equal(current_.schema.key_parts(), first.schema.key_parts()) &&
        current_.schema.columns().empty()) {
      fail(ErrorKind::kInput, "its member ", quote(first.schema.key_column()),
           " is not nested as in the input before it");
    }
  }

  void add(std::string_view key, std::span<const std::string> cells, uint64_t line) {
    begin_records();
    if (order_) cells = order_->arrange(cells);
    last_line_ = origins_.back().offset + line;
    try {
      sink_.add(key, cells, last_line_);
      ++added_;
    } catch (const UnfitKey& unfit) {
      reject(unfit.what(), cells, line);
    }
  }

  void reject(std::string_view fault, std::span<const std::string> cells, uint64_t line) {
    const RecordOrigin& origin = origins_.back();
    if (!rejects_) {
      fail(ErrorKind::kInput, origin.unit, ' ', line, ": ", fault,
           "; to set such records aside and go on, give --rejects FILE");
    }
    if (rejected_++ == 0)
      first_fault_ = concat(origin.unit, ' ', line, " of ", origin.name, ": ", fault);
    rejects_->add(cells);
  }

  const BuildOptions& options_;
  TableSource source_;  // for the next input, with what the first one settled
  std::ostream& notices_;
  std::vector<RecordOrigin>& origins_;
  const RecordSink& sink_;
  std::optional<RejectsFile> rejects_;

  std::optional<Described> first_;
  Described current_;
  std::optional<ColumnOrder> order_;
  uint64_t last_line_ = 0;
  uint64_t added_ = 0;
  uint64_t rejected_ = 0;
  std::string first_fault_;
};

}  // namespace

void read_records(BuildJob& job, const RecordSink& sink) {
  const BuildOptions& options = job.options;
  RecordReader reader(options, job.output.scratch_folder,
                      {job.input.path.string(), job.output.file.name()}, job.notices, job.origins,
                      sink);
  const auto read = [&](InputStream& input) {
    // Among several, an export that failed would go unnoticed.
    if (reader.read(input) || options.more_inputs.empty() || options.allow_empty) return;
    fail(ErrorKind::kInput, input.name(), " has no records; if that is meant, give --allow-empty");
  };
  read(job.text());
  for (const std::string& path : options.more_inputs) {
    InputStream input(File::open(path));
    job.prepare_text(input);
    read(input);
  }
  reader.finish();
}

void read_records(const std::string& path, const BuildOptions& options, std::ostream& notices,
                  const RecordSink& sink) {
  std::vector<RecordOrigin> origins;
  RecordReader reader(options, {}, {path}, notices, origins, sink);
  InputStream input(File::open(path));
  open_as_text(input, options.encoding, {{}, &notices});
  reader.read(input);
  reader.finish();
}

std::string name_line(const BuildJob& job, uint64_t line) {
  if (job.origins.empty()) return concat("line ", line);
  const auto after = std::partition_point(job.origins.begin() + 1, job.origins.end(),
                                          [&](const auto& origin) { return origin.offset < line; });
  const RecordOrigin& origin = *(after - 1);
  return concat(origin.unit, ' ', line - origin.offset,
                job.options.more_inputs.empty() ? "" : " of " + printable(origin.name));
}

}  // namespace blindfetch
