// How the levels of a query narrow the groups of a row to the window that holds a look-up.
#pragma once

#include <bit>
#include <cstdint>

#include "base/sizes.h"

namespace blindfetch::lwe {

// A look-up lies within `span` consecutive groups, and may start at any. A level keeps the first or
// the last groups of those before it, as its bit is 0 or 1, and so halves the places where a
// look-up can start. The two choices overlap, so every look-up lies wholly within one.
class Levels {
 public:
  // The bit of each level, with level 0 as the lowest, and the first group that they keep.
  struct Path {
    uint32_t bits = 0;
    uint64_t first_group = 0;
  };

  // Takes a row of `groups` groups, which must be at least `span`.
  Levels(uint64_t groups, uint64_t span) : starts_(groups - span + 1), span_(span) {}

  // Returns how many levels it takes to leave `span` groups alone.
  size_t most() const { return static_cast<size_t>(std::bit_width(starts_ - 1)); }

  // Returns how many groups the first `levels` levels leave.
  uint64_t groups_after(size_t levels) const { return starts_after(levels) + span_ - 1; }

  // Returns how many groups a level skips if its bit is 1.
  uint64_t shift(size_t level) const { return starts_after(level) / 2; }

  // Returns the path of `levels` levels to a look-up that starts in `group`, without a branch on
  // that.
  Path path_to(uint64_t group, size_t levels) const {
    Path path;
    for (size_t level = 0; level < levels; ++level) {
      const uint64_t bit = (starts_after(level + 1) - 1 - (group - path.first_group)) >> 63U;
      path.bits |= static_cast<uint32_t>(bit << level);
      path.first_group += bit * shift(level);
    }
    return path;
  }

 private:
  uint64_t starts_after(size_t levels) const { return divide_up(starts_, uint64_t{1} << levels); }

  uint64_t starts_;
  uint64_t span_;
};

}  // namespace blindfetch::lwe
