#include "base/error.h"

#include <iostream>
#include <new>
#include <system_error>

#include "base/text.h"

namespace blindfetch {

std::string system_message(int code) { return std::generic_category().message(code); }

int exit_code(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kInput:
    case ErrorKind::kNotFound:
      return 2;
    case ErrorKind::kVerification:
      return 4;
    case ErrorKind::kUnavailable:
    case ErrorKind::kStale:
    case ErrorKind::kDevice:
      break;
  }
  return 3;
}

int run_main(std::string_view program, const std::function<int()>& body) noexcept {
  const auto report = [&](std::string_view message, ErrorKind kind) {
    std::cerr << program << ": " << printable(message) << '\n';
    return exit_code(kind);
  };
  try {
    const int code = body();
    if (!std::cout.flush()) fail(ErrorKind::kUnavailable, "cannot write to standard output");
    return code;
  } catch (const Error& error) {
    return report(error.what(), error.kind());
  } catch (const std::bad_alloc&) {
    return report("out of memory", ErrorKind::kUnavailable);
  } catch (const std::exception& error) {
    return report(error.what(), ErrorKind::kUnavailable);
  }
}

}  // namespace blindfetch
