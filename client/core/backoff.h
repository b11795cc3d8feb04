// Waiting for a server that is busy or restarting. No wait depends on a key or on a reply's
// contents.
#pragma once

#include <chrono>

#include "base/error.h"

namespace blindfetch {

inline constexpr std::chrono::seconds kDefaultPatience(30);

class Backoff {
 public:
  // `patience` is how long calls may fail in a row.
  explicit Backoff(std::chrono::milliseconds patience) : patience_(patience) {}

  // Sleeps before the next try. False if there is to be none. A server that has never answered is
  // not waited for, and one that has given no answer to a look-up only for a moment.
  bool wait_after(const Error& error);

  void note_description() { was_reached_ = true; }
  void note_answers();

  // Calls it until it succeeds or there is to be no other try.
  template <class Call>
  auto repeat(Call call) {
    for (;;) {
      try {
        return call();
      } catch (const Error& error) {
        if (!wait_after(error)) throw;
      }
    }
  }

 private:
  std::chrono::milliseconds patience_;
  bool was_reached_ = false;
  bool has_answers_ = false;
  unsigned failures_ = 0;  // in a row
  std::chrono::steady_clock::time_point first_failure_;
};

}  // namespace blindfetch
