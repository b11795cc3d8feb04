#include "cli/server/signals.h"

#include <unistd.h>

#include <csignal>
#include <initializer_list>
#include <tuple>

namespace blindfetch {
namespace {

// With the status that a shell gives to a death by that signal.
void exit_now(int number) { _exit(128 + number); }

}  // namespace

void die_of_stop_signals() {
  for (const int number : {SIGINT, SIGTERM}) {
    std::ignore = std::signal(number, getpid() == 1 ? exit_now : SIG_DFL);
  }
}

}  // namespace blindfetch
