// The catalog of a `sorted` database, which says in which slot to look a key up.
#pragma once

#include "layouts/layout.h"

namespace blindfetch::sorted {

class Catalog {
 public:
  // Throws kVerification if the bytes are not the manifest's catalog, or are malformed.
  Catalog(const v1::Manifest& manifest, Bytes bytes);
  Catalog(const Catalog&) = delete;
  Catalog& operator=(const Catalog&) = delete;

  // Returns the slot for a key in normal form, a prefix or a point.
  uint64_t slot_of(std::string_view key) const;

 private:
  Bytes bytes_;
  std::vector<std::string_view> least_keys_;
};

}  // namespace blindfetch::sorted
