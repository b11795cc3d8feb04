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

// Whether the zero bytes at the start of a text are those of UTF-16 or UTF-32, and not part of
// keys.
bool looks_wide(std::string_view start) {
  std::array<size_t, 2> zeros{};  // at even offsets, and at odd ones
  size_t controls = 0;
  size_t endings = 0;
  size_t little_endian = 0;  // endings that are a whole unit in that order
  size_t big_endian = 0;
  for (size_t i = 0; i < start.size(); ++i) {
    if (start[i] == '\n' || start[i] == '\r') {
      ++endings;
      if (i % 2 == 0 && i + 1 < start.size() && start[i + 1] == 0) ++little_endian;
      if (i % 2 == 1 && start[i - 1] == 0) ++big_endian;
    } else if (static_cast<uint8_t>(start[i]) < ' ') {
      ++controls;
      if (start[i] == 0) ++zeros.at(i % 2);
    }
  }
  if (endings == 0) return start.size() % 2 == 0 && 4 * std::max(zeros[0], zeros[1]) > start.size();
  // Keys that only end in a zero byte have no other control characters.
  return 2 * little_endian > endings || (2 * big_endian > endings && controls > endings);
}

void read_lines(File file, const Encoding& encoding, bool are_passwords,
                std::vector<std::string>& kept) {
  constexpr size_t kMostLines = 1'000'000;
  InputStream input(std::move(file), {.most_bytes = 64 * kMiB});
  input.take_as_text(encoding);
  const KeyFormat& text = *find_key_format("text");
  const LineOptions options{
      .most_bytes = kMiB,
      .zero_advice = are_passwords ? "" : "; for keys that hold zero bytes, --encoding utf-8",
      .is_secret = are_passwords,
      .allows_zero = !are_passwords && (encoding || !looks_wide(input.start()))};
  naming_input(input.name(), [&] {
    for (LineReader lines(input, options); lines.next();) {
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
