#include "filter/stream_filter.h"

#include "base/text.h"
#include "filter/pcap_reader.h"
#include "ingest/readers/table_import.h"

namespace blindfetch {
namespace {

class StreamFilter {
 public:
  StreamFilter(File& selector, const StreamOptions& options, File& output)
      : selector_(filter::read_selector(selector)), options_(options), output_(output) {}
  StreamFilter(const StreamFilter&) = delete;
  StreamFilter& operator=(const StreamFilter&) = delete;

  void read_packets(InputStream& input) {
    if (options_.keywords || options_.encoding || !options_.columns.empty() || options_.quoting) {
      fail(ErrorKind::kInput,
           "a capture takes no --keywords or other option of text; its keys are addresses");
    }
    naming_input(input.name(), [&] {
      PcapReader packets(input);
      v1::FilterHeader header;
      header.mutable_packets()->set_link_type(packets.link_type());
      header.mutable_packets()->set_by_source(options_.address != "destination");
      header.mutable_packets()->set_by_destination(options_.address != "source");
      start(header);
      for (ByteView packet; !(packet = packets.next(pass_over_)).empty();) add(packet);
    });
  }

  void read_text(InputStream& input) {
    if (options_.address) {
      fail(ErrorKind::kInput, "--address applies to a capture, and ", input.name(), " is text");
    }
    const auto take_schema = [&](const v1::TableLayout& schema) {
      v1::FilterHeader header;
      *header.mutable_text() = schema;
      if (!options_.keywords) header.mutable_text()->clear_key_column();
      if (header.ByteSizeLong() > kMiB) fail(ErrorKind::kInput, "its column names pass 1 MiB");
      start(header);
    };
    Bytes record;
    const auto take_cells = [&](std::string_view /*key*/, std::span<const std::string> cells,
                                uint64_t /*line*/) {
      record.clear();
      for (const std::string& cell : cells) table::append_cell(record, cell);
      add(record);
    };
    import_table(input,
                 {options_.format.value_or(""),
                  options_.keywords,
                  true,
                  std::nullopt,
                  options_.columns,
                  options_.quoting,
                  {.pass_over = pass_over_}},
                 {take_schema, take_cells});
  }

  // `read` is `read_packets` or `read_text`.
  Filtered run(InputStream& input, void (StreamFilter::*read)(InputStream&), bool is_file) {
    Filtered filtered;
    try {
      (this->*read)(input);
    } catch (const Error& error) {
      if (records_ == 0 || is_adding_) throw;
      // A signal may well cut a pipe's gzip short.
      if (is_stopped() && !is_file) {
        pass_over_(error.what());
      } else {
        filtered.early_end = error;
      }
    }
    if (records_ == 0 && passed_over_ > 0) {
      fail(ErrorKind::kInput, input.name(), " has no record that can be read: ", first_fault_);
    }
    if (is_file && is_stopped()) {
      filtered.early_end = {ErrorKind::kUnavailable,
                            "a signal stopped the reading of " + input.name()};
    }
    evaluator_->pass_over(passed_over_);
    static_cast<filter::FilterEvaluator::Counts&>(filtered) =
        evaluator_->finish(filtered.early_end.has_value());
    filtered.first_fault = first_fault_;
    return filtered;
  }

 private:
  bool is_stopped() const { return options_.stop != nullptr && *options_.stop; }

  void start(const v1::FilterHeader& header) {
    evaluator_ = std::make_unique<filter::FilterEvaluator>(
        selector_, header, options_.capacity.value_or(kMiB), output_);
  }

  void add(ByteView record) {
    is_adding_ = true;  // a failure here is the output's
    evaluator_->add(record);
    is_adding_ = false;
    ++records_;
  }

  v1::FilterSelector selector_;
  const StreamOptions& options_;
  File& output_;
  std::unique_ptr<filter::FilterEvaluator> evaluator_;
  uint64_t records_ = 0;
  bool is_adding_ = false;
  uint64_t passed_over_ = 0;
  std::string first_fault_;
  std::function<void(const std::string&)> pass_over_ = [this](const std::string& fault) {
    if (passed_over_++ == 0) first_fault_ = fault;
  };
};

}  // namespace

Filtered filter_stream(File& selector, File input, const StreamOptions& options, File& output,
                       std::ostream& notices) {
  StreamFilter filter(selector, options, output);
  const bool is_file = input.is_regular();
  InputStream stream(std::move(input), {.limits_expansion = false, .stop = options.stop});
  const bool is_capture =
      options.format ? options.format == "pcap" : PcapReader::recognizes(stream);
  if (!is_capture) stream.take_as_text(options.encoding, &notices);
  return filter.run(stream, is_capture ? &StreamFilter::read_packets : &StreamFilter::read_text,
                    is_file);
}

}  // namespace blindfetch
