// Packs files into slots. It holds their names, and never their contents.
#pragma once

#include "layouts/layout.h"

namespace blindfetch::files {

struct Source {
  std::string name;
  uint64_t size;
  // Called once, when the file's turn comes.
  std::function<ByteSource()> open;
};

// The names are distinct, in any order. With a `slot_size` of zero, a slot fits the largest file.
Built build(std::vector<Source> sources, uint64_t slot_size, const SlotSink& sink);

}  // namespace blindfetch::files
