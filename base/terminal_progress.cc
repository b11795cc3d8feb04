#include "base/terminal_progress.h"

#include <unistd.h>

#include <iostream>

#include "base/error.h"
#include "base/progress.h"

namespace blindfetch {

void show_progress_on_terminal() {
  if (isatty(STDERR_FILENO) != 1) return;
  Progress::set_display([](std::string_view line) { std::cerr << concat("\r\033[K", line); });
}

}  // namespace blindfetch
