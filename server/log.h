// The server's log: a line for each event on standard error. Nothing from a query may be in it.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <variant>

namespace blindfetch::log {

enum class Format : uint8_t { kText, kJson };
enum class Level : uint8_t { kInfo, kWarning, kError };

// A named value of an event. Only the JSON format prints it, so the message must say the same.
struct Field {
  std::string_view name;
  std::variant<std::string, uint64_t, double> value;
};

// Sets the format. Call it before any other thread writes. A rank other than 0 is named in each
// line.
void start(Format format, size_t rank = 0);

// Logs one line, from any thread. `event` is the name by which JSON identifies its kind. If the
// reader is too far behind, the line is dropped, and a later one gives the count.
void write(Level level, std::string_view event, std::string_view message,
           std::initializer_list<Field> fields = {});

}  // namespace blindfetch::log
