// Where the entries of a build or an update come from, and which of them a key keeps.
#pragma once

#include <cstdint>

namespace blindfetch {

// A key keeps its entries of the first layer in which it has any.
enum class Layer : uint8_t {
  kInput,    // the user's records, to which the rules for duplicates apply
  kRemoval,  // the user's keys to delete
  kChange,   // those two, once they have been sorted and checked
  kDelta,    // the earlier version's
  kBase,
};

inline constexpr uint32_t kLayerShift = 61;

// Returns an Entry::line that sorts by the layer, and then by `number`. An input's is its own line.
constexpr uint64_t line_in(Layer layer, uint64_t number) {
  return (uint64_t{static_cast<uint8_t>(layer)} << kLayerShift) | number;
}

constexpr Layer layer_of(uint64_t line) { return static_cast<Layer>(line >> kLayerShift); }

// What became of the keys that an update named.
struct KeyCounts {
  // Counts a key by whether the earlier version had it, and whether the new one has.
  void add(bool had, bool has) {
    if (has) {
      ++(had ? replaced : added);
    } else {
      ++(had ? removed : absent);
    }
  }

  uint64_t added = 0;
  uint64_t replaced = 0;
  uint64_t removed = 0;
  uint64_t absent = 0;  // named for removal, but not in the earlier version
};

}  // namespace blindfetch
