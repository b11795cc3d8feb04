// From a user's stream and a client's selector to the filter's output.
#pragma once

#include "filter/evaluator.h"
#include "ingest/readers/delimited.h"

namespace blindfetch {

// How to read and filter a stream. All but `stop` are the command line's flags of the same names.
struct StreamOptions {
  std::optional<uint64_t> capacity;
  std::optional<std::string> format;   // "pcap", or a table's
  std::optional<std::string> address;  // "source", "destination" or "either"
  std::optional<std::string> keywords;
  std::optional<std::string> encoding;
  std::vector<std::string> columns;
  std::optional<Quoting> quoting;
  const std::atomic<bool>* stop = nullptr;  // as in InputOptions
};

// The totals of a run, and what went wrong with its input.
struct Filtered : filter::FilterEvaluator::Counts {
  std::string first_fault;  // of the records that were passed over
  // Why the rest of the stream was not read. The output is whole all the same.
  std::optional<Error> early_end;
};

// Runs a selector over a capture or a text, and writes the buffers to `output`. It skips any record
// that cannot be read, and throws kInput if that leaves none. It also throws for a bad selector or
// bad options. What it assumes about a text is named on `notices`.
Filtered filter_stream(File& selector, File input, const StreamOptions& options, File& output,
                       std::ostream& notices);

}  // namespace blindfetch
