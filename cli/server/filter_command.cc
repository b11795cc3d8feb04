#include "cli/server/filter_command.h"

#include <unistd.h>

#include <csignal>
#include <iostream>

#include "base/file_kind.h"
#include "base/plural.h"
#include "base/text.h"

namespace blindfetch {
namespace {

std::atomic<bool> stream_ended = false;
std::atomic<bool> spares_interrupt = false;

void end_stream(int number) {
  if (number == SIGINT && spares_interrupt.exchange(false)) return;
  if (stream_ended.exchange(true) && number != SIGHUP) _exit(128 + number);
}

// A signal ends the stream, and a second the process. Ctrl-C reaches the program that feeds a pipe
// too, which may have more to write, so there the first one is left to that.
void end_stream_on_signals(bool is_pipe) {
  spares_interrupt = is_pipe;
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) {
    if (std::signal(number, end_stream) == SIG_IGN && number == SIGHUP) {
      std::ignore = std::signal(number, SIG_IGN);  // under nohup
    }
  }
}

}  // namespace

void filter_command(FilterOptions options) {
  File selector = File::open(options.selector);
  File input = File::open(options.input);
  if (options.output == "-") fail(ErrorKind::kInput, "-o must name a file");
  require_distinct(options.output, options.input);
  require_replaceable(options.output, FileKind::kFilterBuffer);
  end_stream_on_signals(!input.is_regular());
  options.stop = &stream_ended;

  OutputFile output(options.output);
  const Filtered filtered =
      filter_stream(selector, std::move(input), options, output.file(), std::cerr);
  if (std::error_code ignored; filtered.records == 0 && !options.allow_empty &&
                               !OutputFile::is_written_in_place(options.output) &&
                               std::filesystem::exists(options.output, ignored) &&
                               !std::filesystem::is_empty(options.output, ignored)) {
    fail(ErrorKind::kInput, "the stream has no records, so ", options.output,
         " is left as it was; if that is meant, give --allow-empty");
  }
  output.publish();
  std::cerr << "filtered " << counted(filtered.records, "record") << " into "
            << counted(filtered.buffers, "buffer") << '\n';
  if (filtered.passed_over > 0) {
    std::cerr << "passed over " << filtered.passed_over
              << " that could not be read; the first: " << printable(filtered.first_fault) << '\n';
  }
  if (filtered.early_end) {
    fail(filtered.early_end->kind(), filtered.early_end->what(), "; ", options.output,
         " covers the records before that");
  }
}

}  // namespace blindfetch
