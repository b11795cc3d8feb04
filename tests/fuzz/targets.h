// What the fuzzer can be aimed at. A target may fail with an Error, and in no other way.
#pragma once

#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "base/error.h"

namespace blindfetch::testing {

struct FuzzTarget {
  std::vector<std::string> seeds;
  std::function<void(std::string_view input)> run;
};

// By name. Each is set up only if it is chosen.
using FuzzTargets = std::map<std::string, std::function<FuzzTarget()>>;

FuzzTargets file_targets();
FuzzTargets input_targets();
FuzzTargets log_targets();
FuzzTargets message_targets();
FuzzTargets protection_targets();
FuzzTarget http_target();

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::cerr << "it does not hold that " << what << '\n';
  std::abort();
}

// Whether it ended without an Error.
inline bool succeeds(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace blindfetch::testing
