#include "tests/fuzz/targets.h"

namespace blindfetch::testing {

FuzzTargets log_targets() { return {}; }

}  // namespace blindfetch::testing
