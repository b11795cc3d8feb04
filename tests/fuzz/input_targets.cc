#include "tests/fuzz/targets.h"

namespace blindfetch::testing {

FuzzTargets input_targets() { return {}; }

}  // namespace blindfetch::testing
