// Packs files into slots. It holds their names, and never their contents.
#pragma once

#include "layouts/layout.h"

namespace blindfetch::files {

// A file to put in the database.
struct Source {
  std::string name;
  uint64_t size;
  // Returns the file's contents. It is called once, just before they are written.
  std::function<ByteSource()> open;
};

// Gives `sink` every slot, and returns the catalog and the layout's part of the manifest. The names
// must be distinct, and may be in any order. With a `slot_size` of zero, a slot fits the largest
// file. Throws kInput if a file is too large, or the slot size is out of range.
Built build(std::vector<Source> sources, uint64_t slot_size, const SlotSink& sink,
            uint64_t check_bytes = kSlotCheckBytes);

}  // namespace blindfetch::files
