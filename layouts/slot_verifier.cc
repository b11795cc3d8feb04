#include "layouts/slot_verifier.h"

#include <algorithm>

#include "crypto/ed25519.h"
#include "layouts/signing/slots.h"

namespace blindfetch {

SlotVerifier::SlotVerifier(const v1::Manifest& manifest, uint64_t first_index)
    : manifest_(manifest), index_(first_index) {
  if (manifest.has_signing()) {
    signed_contents_.emplace();
  } else {
    check_.emplace(first_index);
  }
}

void SlotVerifier::add(ByteView bytes) {
  const auto take = [&](uint64_t most) {
    const ByteView taken = bytes.first(std::min<uint64_t>(most, bytes.size()));
    bytes = bytes.subspan(taken.size());
    return taken;
  };
  while (!bytes.empty()) {
    const ByteView contents = take(contents_bytes(manifest_) - seen_);
    if (check_) check_->add(contents);
    if (signed_contents_) signed_contents_->add(contents);
    seen_ += contents.size();
    append(claimed_, take(check_bytes(manifest_) - claimed_.size()));
    if (claimed_.size() < check_bytes(manifest_)) return;
    if (!finish_slot() && !first_damaged_) first_damaged_ = index_;
    ++index_;
    claimed_.clear();
    seen_ = 0;
  }
}

bool SlotVerifier::finish_slot() {
  if (check_) return check_->finish() == load_le<uint64_t>(claimed_.data());
  const v1::Signing& signer = manifest_.signing();
  return signed_contents_ &&
         ed25519::verifies(bytes_of(signer.public_key()),
                           signing::slot_message(signer, index_, signed_contents_->finish()),
                           claimed_);
}

}  // namespace blindfetch
