#include "server/filter_command.h"

#include <csignal>
#include <iostream>

namespace blindfetch {
namespace {

// Ctrl-C reaches the program that feeds the pipe too, and its end is the stream's. A second one
// kills.
void outlast_one_interrupt() {
  struct sigaction action{};
  action.sa_handler = [](int /*number*/) {};
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  sigaction(SIGINT, &action, nullptr);
}

}  // namespace

void filter_command(const FilterOptions& options) {
  File selector = File::open(options.selector);
  File input = File::open(options.input);
  if (std::error_code ignored; std::filesystem::is_regular_file(options.output, ignored)) {
    const FileId replaced = File::open(options.output).id();
    if (replaced == selector.id() || replaced == input.id()) {
      fail(ErrorKind::kInput, "-o names the selector or the input; choose another path");
    }
  }
  if (!input.is_regular()) outlast_one_interrupt();
  if (options.output == "-") fail(ErrorKind::kInput, "-o must name a file");
  OutputFile output(options.output);
  const filter::Sieve::Counts counts =
      filter_stream(selector, std::move(input), options, output.file(), std::cerr);
  output.publish();
  std::cerr << "filtered " << counts.records << " records into " << counts.buffers
            << (counts.buffers == 1 ? " buffer\n" : " buffers\n");
}

}  // namespace blindfetch
