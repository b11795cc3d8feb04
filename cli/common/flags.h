// Kinds of option that several programs have. Each function adds an option to `command`, and
// parsing throws kInput for a bad value. The parser's type is a parameter, so that this header
// needs no library.
#pragma once

#include <charconv>
#include <chrono>
#include <cmath>
#include <functional>
#include <optional>
#include <vector>

#include "base/error.h"
#include "base/sizes.h"
#include "base/text.h"

namespace blindfetch {

// Adds an option whose value is text, for a std::string or an optional one. An empty value still
// counts as given, where later versions of the parser would take it for none.
template <class App, class Text>
auto* add_text(App& command, const std::string& name, Text& text, const std::string& help) {
  return command.template add_option<Text, std::string>(name, text, help);
}

// Adds an option that names a file. It refuses an empty path, as from a variable that is not set,
// since that must not turn a protection off.
template <class App>
auto* add_path(App& command, const std::string& name, std::string& path, const std::string& help) {
  return command.add_option(name, path, help)
      ->type_name("FILE")
      ->each([name](const std::string& text) {
        if (text.empty()) fail(ErrorKind::kInput, name, " is empty; give a file");
      });
}

// Adds --publisher-key, which may be repeated.
template <class App>
auto* add_publisher_key(App& command, std::vector<std::string>& paths) {
  return command
      .add_option("--publisher-key", paths,
                  "Take only what this key signed; repeat it while a key is being replaced")
      ->type_name("PUBLIC.pem")
      ->allow_extra_args(false)
      ->each([](const std::string& text) {
        if (text.empty()) fail(ErrorKind::kInput, "--publisher-key is empty; give a file");
      });
}

// Adds --encoding, for text input.
template <class App>
void add_encoding(App& command, std::optional<std::string>& encoding) {
  add_text(command, "--encoding", encoding,
           "Of text with no byte-order mark, as iconv names it; UTF-8 by default")
      ->type_name("NAME");
}

// Adds an option that takes a number from `least` to `most`, and passes it to `set`.
template <class App>
auto* add_number(App& command, const std::string& name, double least, double most,
                 const std::function<void(double)>& set, const std::string& help) {
  return command.add_option(name)->description(help)->type_name("N")->each(
      [=](const std::string& text) {
        double value = NAN;
        const char* end = text.data() + text.size();
        if (std::from_chars(text.data(), end, value).ptr != end || std::isnan(value)) {
          fail(ErrorKind::kInput, name, " is not a number: ", quote(text));
        }
        if (value < least || value > most) {
          fail(ErrorKind::kInput, name, " must be from ", least, " to ", most);
        }
        set(value);
      });
}

// Adds an option that takes a size such as 4GiB, of at least `least` bytes, and passes it to `set`.
template <class App>
auto* add_size_function(App& command, const std::string& name,
                        const std::function<void(uint64_t)>& set, const std::string& help,
                        uint64_t least) {
  return command.add_option(name)->description(help)->type_name("SIZE")->each(
      [name, least, set](const std::string& text) {
        const uint64_t bytes = parse_size(text, name);
        if (bytes < least) fail(ErrorKind::kInput, name, " must be at least ", format_size(least));
        set(bytes);
      });
}

// Adds an option that stores a size in `size`, which is a uint64_t or an optional one.
template <class App, class Size>
auto* add_size(App& command, const std::string& name, Size& size, const std::string& help,
               uint64_t least = 0) {
  return add_size_function(command, name, [&size](uint64_t bytes) { size = bytes; }, help, least);
}

// Adds an option that takes from `least` seconds to a day, and stores it to the millisecond.
template <class App, class Duration>
auto* add_seconds(App& command, const std::string& name, double least, Duration& duration,
                  const std::string& help) {
  const auto set = [&duration](double seconds) {
    duration = std::chrono::milliseconds(std::llround(seconds * 1000));
  };
  return add_number(command, name, least, 86400, set, help)->type_name("SECONDS");
}

}  // namespace blindfetch
