#include "cli/client/user_input.h"

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <iostream>

#include "base/error.h"
#include "base/input/line_reader.h"
#include "base/sizes.h"
#include "base/text.h"
#include "layouts/keys/key_format.h"

namespace blindfetch {
namespace {

termios usual_terminal;

// Without this, an interrupted prompt would leave the shell without its echo.
void restore_and_raise(int number) {
  tcsetattr(STDIN_FILENO, TCSANOW, &usual_terminal);
  std::ignore = std::signal(number, SIG_DFL);
  std::ignore = std::raise(number);
}

// What was typed, as a file.
File prompt() {
  termios quiet = usual_terminal;
  quiet.c_lflag = (quiet.c_lflag & ~tcflag_t{ECHO}) | tcflag_t{ECHONL};
  for (const int number : {SIGINT, SIGQUIT, SIGTERM})
    std::ignore = std::signal(number, restore_and_raise);
  // A shell would turn the echo back on while this was stopped.
  std::ignore = std::signal(SIGTSTP, SIG_IGN);
  if (tcsetattr(STDIN_FILENO, TCSAFLUSH, &quiet) != 0) {
    fail(ErrorKind::kUnavailable, "cannot hide the password: ", system_message(errno));
  }
  std::cerr << "Password: " << std::flush;
  std::array<uint8_t, 4096> typed{};  // a terminal's longest line
  const size_t size = File::open("-").read_some(typed);
  tcsetattr(STDIN_FILENO, TCSANOW, &usual_terminal);
  std::ignore = std::signal(SIGTSTP, SIG_DFL);

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    fail(ErrorKind::kUnavailable, "cannot hold the password: ", system_message(errno));
  }
  File(ends[1], "a pipe").write(ByteView(typed).first(size));
  wipe(typed.data(), typed.size());
  return {ends[0], "the password"};
}

void read_lines(File file, const Encoding& encoding, bool are_passwords,
                std::vector<std::string>& kept) {
  constexpr size_t kMostLines = 1'000'000;
  InputStream input(std::move(file), {.most_bytes = 64 * kMiB});
  input.take_as_text(encoding);
  const KeyFormat& text = *find_key_format("text");
  naming_input(input.name(), [&] {
    for (LineReader lines(input, {.most_bytes = kMiB, .is_secret = are_passwords}); lines.next();) {
      // A password may be all spaces.
      if (lines.line().empty() || (!are_passwords && text.normalize(lines.line()) == "")) continue;
      if (kept.size() == kMostLines) {
        fail(ErrorKind::kInput, "it is over the limit of ", kMostLines, " lines; split it");
      }
      kept.emplace_back(lines.line());
    }
  });
}

}  // namespace

void read_keys(const std::string& path, const Encoding& encoding, std::vector<std::string>& keys) {
  read_lines(File::open(path), encoding, false, keys);
}

std::vector<std::string> read_passwords(const Encoding& encoding) {
  const bool is_terminal = tcgetattr(STDIN_FILENO, &usual_terminal) == 0;
  std::vector<std::string> passwords;
  read_lines(is_terminal ? prompt() : File::open("-"), encoding, true, passwords);
  return passwords;
}

}  // namespace blindfetch
