// Hidden records: each key's are one entry, which only the OPRF's output for that key can find or
// read. An entry is a tag and then a ciphertext, and the slots hold entries as a table's hold
// records of one cell. docs/how-it-works/hiding.md describes the whole.
#pragma once

#include <map>

#include "crypto/symmetric.h"
#include "crypto/voprf.h"

namespace blindfetch::hiding {

inline constexpr std::string_view kKeyHash = "voprf";
inline constexpr size_t kLabelBytes = 32;

// A look-up has under 2^26 entries, so an absent key meets its tag in it less than once in 2^46.
inline constexpr size_t kTagBytes = 9;
inline constexpr size_t kEntryOverheadBytes = kTagBytes + kSivOverheadBytes;

// The most elements of one Evaluate call.
inline constexpr size_t kMostEvaluated = 1024;

// Returns the OPRF's input for a key in normal form. It has one size, whatever the key.
Digest input_of(ByteView key);

// What the OPRF's output for a key gives in the base, the delta or the partition with this label.
class EntryKeys {
 public:
  EntryKeys(const voprf::Output& output, ByteView label);

  // Returns the input to `home_slot`.
  uint64_t home() const { return load_le<uint64_t>(place_.data()); }
  ByteView tag() const { return ByteView(place_).subspan(sizeof(uint64_t), kTagBytes); }

  // Returns the entry that holds `value`, which must not be empty.
  Bytes seal(ByteView value) const;

  // Returns the value of an entry that has the tag, or nothing if it has been altered.
  std::optional<Bytes> open(ByteView entry) const;

 private:
  Secret<uint8_t> place_;
  Secret<uint8_t> key_;
};

// The OPRF's outputs that a client has obtained, by their inputs. Both are wiped with it.
class Outputs {
 public:
  void add(const Digest& input, voprf::Output output) { outputs_[input] = std::move(output); }

  // Returns an input's output, or null.
  const voprf::Output* find(const Digest& input) const;

 private:
  std::map<Digest, voprf::Output, std::less<>,
           WipingAllocator<std::pair<const Digest, voprf::Output>>>
      outputs_;
};

}  // namespace blindfetch::hiding
