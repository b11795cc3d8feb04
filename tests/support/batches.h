// Batch codes for tests.
#pragma once

#include <vector>

#include "proto/manifest.h"

namespace blindfetch::testing {

// Returns four slots that share their three buckets, and so have no matching, or none if there are
// no such slots. A code for 4 keys has 22^3 triples of buckets, so 10,000 slots have some 200 such
// sets, and 32,000 slots are certain to have one.
std::vector<uint64_t> unmatchable_slots(const v1::Manifest& manifest);

}  // namespace blindfetch::testing
