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

// Only JSON has these; the message says the same.
struct Field {
  std::string_view name;
  std::variant<std::string, uint64_t, double> value;
};

// Before any other thread writes. A rank other than 0 says which it is in each line.
void start(Format format, size_t rank = 0);

void write(Level level, std::string_view event, std::string_view message,
           std::initializer_list<Field> fields = {});

}  // namespace blindfetch::log
