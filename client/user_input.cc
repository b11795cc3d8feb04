#include "client/user_input.h"

#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "base/error.h"
#include "base/sizes.h"
#include "base/text.h"

namespace blindfetch {
namespace {

termios usual_terminal;

// Or an interrupted prompt would leave the shell without its echo.
void restore_and_raise(int number) {
  tcsetattr(STDIN_FILENO, TCSANOW, &usual_terminal);
  std::ignore = std::signal(number, SIG_DFL);
  std::ignore = std::raise(number);
}

std::vector<std::string> prompt() {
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
  std::vector<std::string> passwords(1);
  if (!std::getline(std::cin, passwords[0])) passwords.clear();
  tcsetattr(STDIN_FILENO, TCSANOW, &usual_terminal);
  std::ignore = std::signal(SIGTSTP, SIG_DFL);
  return passwords;
}

}  // namespace

void read_keys(const std::string& path, std::vector<std::string>& keys) {
  File file = File::open(path);
  const std::string text = read_whole(file);
  if (text.find('\0') != std::string::npos) {
    fail(ErrorKind::kInput, file.name(), " is not UTF-8 text; save it as that, one key a line");
  }
  for (size_t start = text.size() - without_mark(text).size(); start < text.size();) {
    const size_t end = std::min(text.find_first_of("\r\n", start), text.size());
    if (end > start) keys.push_back(text.substr(start, end - start));
    start = end + 1;
  }
}

std::vector<std::string> read_passwords() {
  if (tcgetattr(STDIN_FILENO, &usual_terminal) == 0) return prompt();
  File input = File::open("-");
  std::string text = read_whole(input, 64 * kMiB);
  if (text.find('\0') != std::string::npos) {
    fail(ErrorKind::kInput, "standard input is not UTF-8 text; give one password a line");
  }
  std::vector<std::string> passwords;
  for (size_t start = text.size() - without_mark(text).size(); start < text.size();) {
    const size_t end = std::min(text.find('\n', start), text.size());
    std::string& password = passwords.emplace_back(text, start, end - start);
    if (password.ends_with('\r')) password.pop_back();
    start = end + 1;
  }
  wipe(text.data(), text.size());
  return passwords;
}

}  // namespace blindfetch
