// Logs for tests, and RFC 6962's recursive definitions to check them against.
#pragma once

#include "tests/support/databases.h"

namespace blindfetch::testing {

using Leaves = std::vector<std::string>;

// "leaf0", "leaf1" and so on.
Leaves numbered_leaves(size_t count);
// One a line.
std::string base64_lines(const Leaves& leaves);
SharedDatabase build_log(const Leaves& leaves, std::optional<uint64_t> slot_size = {});

Digest plain_root(std::span<const std::string> leaves);
merkle::Proof plain_proof(std::span<const std::string> leaves, size_t index);

}  // namespace blindfetch::testing
