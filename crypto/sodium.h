// libsodium, made ready for use.
#pragma once

#include <sodium.h>

#include "base/error.h"

namespace blindfetch {

// Must come before any other call of the library. Throws a kUnavailable Error if it cannot start.
inline void start_sodium() {
  static const int kResult = sodium_init();
  if (kResult < 0) fail(ErrorKind::kUnavailable, "libsodium cannot start");
}

}  // namespace blindfetch
