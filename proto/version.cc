#include "proto/version.h"

#include "proto/canonical.h"

namespace blindfetch {

std::string finish_version(Sha256& slots, v1::Manifest manifest) {
  manifest.clear_version();
  slots.add(canonical_encoding(manifest));
  return std::string(text_of(slots.finish()));
}

bool are_slots_of(const v1::Manifest& manifest, const ByteSource& slots) {
  if (slots.size != database_bytes(manifest)) return false;
  Sha256 hash;
  slots.for_each_piece([&](ByteView piece) { hash.add(piece); });
  return finish_version(hash, manifest) == manifest.version();
}

}  // namespace blindfetch
