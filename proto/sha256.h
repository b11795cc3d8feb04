// SHA-256, which names versions, checks slots, places keys and derives public seeds.
#pragma once

#include <array>
#include <initializer_list>
#include <memory>

#include "base/bytes.h"

struct evp_md_ctx_st;

namespace blindfetch {

using Digest = std::array<uint8_t, 32>;

class Sha256 {
 public:
  Sha256();
  void add(ByteView bytes);
  // Also starts afresh.
  Digest finish();

 private:
  std::shared_ptr<evp_md_ctx_st> context_;
};

// Of the parts, one after another.
Digest sha256(std::initializer_list<ByteView> parts);

}  // namespace blindfetch
