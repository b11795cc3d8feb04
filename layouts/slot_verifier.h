// Compares slots with the checks or the signatures that they end in.
#pragma once

#include <optional>

#include "proto/manifest.h"

namespace blindfetch {

// Signatures are verified under the manifest's own key, so they show only damage unless a signed
// head vouches for the manifest.
class SlotVerifier {
 public:
  // Starts at the slot with this index. The manifest must have no `size_fault`, and outlive this.
  SlotVerifier(const v1::Manifest& manifest, uint64_t first_index);

  // Takes the next bytes of consecutive slots, which may be cut anywhere.
  void add(ByteView bytes);

  // Returns the index of the first complete slot that was wrong, if there has been one.
  std::optional<uint64_t> first_damaged() const { return first_damaged_; }

 private:
  bool finish_slot();

  const v1::Manifest& manifest_;
  uint64_t index_;
  std::optional<SlotCheck> check_;  // it has one of these two
  std::optional<Sha256> signed_contents_;
  uint64_t seen_ = 0;  // of this slot's contents
  Bytes claimed_;
  std::optional<uint64_t> first_damaged_;
};

}  // namespace blindfetch
