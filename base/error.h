// The one exception type of the project, and what each kind means to a caller.
#pragma once

#include <cstdint>
#include <functional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace blindfetch {

// The class of a failure, which decides a program's exit code and whether a retry may help.
enum class ErrorKind : uint8_t {
  kInput,         // bad usage, file or message
  kNotFound,      // no such database or scheme
  kUnavailable,   // server, network or system failure; safe to retry
  kStale,         // the client's description of a database is out of date
  kDevice,        // a compute device is missing, failed or gave a wrong result
  kVerification,  // damaged data, or a peer that breaks the rules; never retried
};

// What may make a failed call to a server succeed when it is made again.
enum class Remedy : uint8_t {
  kNone,
  kWait,       // the client is past a limit on its calls
  kAskLess,    // waiting too, but the stream itself may have been too large
  kReconnect,  // the connection was lost, or the server is stopping or changing versions
};

// A failure, with a message for the user, its kind, and what may remedy it.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, Remedy remedy = Remedy::kNone)
      : std::runtime_error(message), kind_(kind), remedy_(remedy) {}
  ErrorKind kind() const { return kind_; }
  Remedy remedy() const { return remedy_; }

 private:
  ErrorKind kind_;
  Remedy remedy_;
};

// Returns the parts joined into one string, each written as operator<< writes it.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

// Throws an Error of this kind, whose message is concat(parts...).
template <class... Parts>
[[noreturn]] void fail(ErrorKind kind, const Parts&... parts) {
  throw Error(kind, concat(parts...));
}

// Returns the text of an errno value.
std::string system_message(int code);

// The exit code of a command that ran correctly and did not find what was asked for.
inline constexpr int kExitAbsent = 1;

// Returns the exit code for a failure: 2 for kInput and kNotFound, 4 for kVerification, or else 3.
int exit_code(ErrorKind kind);

// Runs a program's body, flushes standard output, and returns the body's exit code. An exception
// becomes one line on standard error, which starts with `program`, and the exit code of its kind.
int run_main(std::string_view program, const std::function<int()>& body) noexcept;

}  // namespace blindfetch
