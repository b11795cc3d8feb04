// Waiting for a server that is busy or restarting. No wait depends on a key or on a reply's
// contents.
#pragma once

#include "client/core/parties.h"

namespace blindfetch {

// Decides whether to try again after an error, and when: at random, and later after each failure.
class Backoff {
 public:
  // `patience` is how long calls may go on failing in a row.
  Backoff(Parties& parties, std::chrono::milliseconds patience)
      : parties_(parties), patience_(patience) {}

  // Returns whether there is to be another try after this error, and if so starts the wait for it.
  // A server that has never answered is not waited for, and one that has given no answer to a
  // look-up only for a moment.
  bool retry_after(const Error& error);

  // Returns true until the next try is due.
  bool is_waiting() { return !parties_.has_reached(next_try_); }

  // Records that the servers have described the database.
  void note_description() { was_reached_ = true; }

  // Records that a batch of look-ups has been answered.
  void note_answers();

 private:
  Parties& parties_;
  std::chrono::milliseconds patience_;
  bool was_reached_ = false;
  bool has_answers_ = false;
  unsigned failures_ = 0;  // in a row
  TimePoint first_failure_;
  TimePoint next_try_ = TimePoint::min();
};

}  // namespace blindfetch
