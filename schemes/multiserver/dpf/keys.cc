#include "schemes/multiserver/dpf/keys.h"

#include <openssl/evp.h>

#include "base/error.h"
#include "kernels/point_function.h"

namespace blindfetch::dpf {
namespace {

using namespace point_function;

// The `Aes` of point_function.h. OpenSSL's takes constant time on every processor that it has code
// for.
class LibraryAes {
 public:
  LibraryAes() {
    require(cipher_ &&
            EVP_EncryptInit_ex(cipher_.get(), EVP_aes_128_ecb(), nullptr, nullptr, nullptr) == 1);
  }

  template <uint32_t Count>
  void operator()(const Block& key, Block (&blocks)[Count]) const {
    auto* bytes = reinterpret_cast<uint8_t*>(blocks);
    int written = 0;
    require(EVP_EncryptInit_ex(cipher_.get(), nullptr, nullptr,
                               reinterpret_cast<const uint8_t*>(&key), nullptr) == 1 &&
            EVP_EncryptUpdate(cipher_.get(), bytes, &written, bytes, sizeof blocks) == 1);
  }

 private:
  static void require(bool holds) {
    if (!holds) fail(ErrorKind::kUnavailable, "OpenSSL cannot run AES");
  }

  std::shared_ptr<EVP_CIPHER_CTX> cipher_{EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free};
};

// All that is known while a pair is made, in memory that is wiped.
struct Walk {
  Node path[2];  // each party's node on the way to the row
  Block blocks[2][4];
};

uint32_t pick(uint32_t bit, uint32_t if_zero, uint32_t if_one) {
  return if_zero ^ ((if_zero ^ if_one) & (0 - bit));
}

// Writes the corrections of one level, under which the parties' children are equal off the path,
// and have different bits on it. Then it moves both parties down.
void correct_level(const LibraryAes& aes, uint32_t* key, uint32_t depth, uint32_t side,
                   Walk& walk) {
  for (size_t party = 0; party < 2; ++party) {
    salt_blocks(key, depth, walk.blocks[party]);
    aes(walk.path[party].seed, walk.blocks[party]);
  }
  const auto& [first, second] = walk.blocks;
  uint32_t* correction = key + kSeedCorrections + (size_t{4} * depth);
  for (size_t i = 0; i < 4; ++i) {
    correction[i] =
        pick(side, first[1].words[i] ^ second[1].words[i], first[0].words[i] ^ second[0].words[i]);
  }
  const uint32_t bits = first[2].words[0] ^ second[2].words[0] ^ (1 + side);
  key[kBitCorrections] |= (bits & 1U) << depth;
  key[kBitCorrections + 1] |= ((bits >> 1U) & 1U) << depth;
  for (size_t party = 0; party < 2; ++party) {
    const Block* own = walk.blocks[party];
    Node& node = walk.path[party];
    for (size_t i = 0; i < 4; ++i) {
      node.seed.words[i] =
          pick(side, own[0].words[i], own[1].words[i]) ^ (correction[i] & (0 - node.bit));
    }
    const uint32_t both = own[2].words[0] ^ (bits & (0 - node.bit));
    node.bit = pick(side, both, both >> 1U) & 1U;
  }
}

}  // namespace

std::array<Secret<uint32_t>, 2> make_keys(uint32_t levels, uint32_t row) {
  const LibraryAes aes;
  Secret<uint32_t> key(key_words(levels));
  Secret<uint32_t> other_seed(4);
  fill_with_secrets(writable_bytes_of(key).first(kLeafCorrection * sizeof(uint32_t)));
  fill_with_secrets(writable_bytes_of(other_seed));
  Secret<Walk> held(1);
  Walk& walk = held[0];
  std::copy_n(&key[kRootSeed], 4, walk.path[0].seed.words);
  std::ranges::copy(other_seed, walk.path[1].seed.words);
  walk.path[1].bit = 1;

  for (uint32_t depth = 0; depth < levels; ++depth) {
    correct_level(aes, key.data(), depth, ((row / kLeafRows) >> (levels - 1 - depth)) & 1U, walk);
  }
  for (size_t party = 0; party < 2; ++party) {
    salt_blocks(key.data(), levels, walk.blocks[party]);
    aes(walk.path[party].seed, walk.blocks[party]);
  }
  for (uint32_t i = 0; i < kLeafWords; ++i) {
    const uint32_t unit = equal_mask(i, row % kLeafRows / 32) & (1U << (row % 32));
    key[kLeafCorrection + i] =
        walk.blocks[0][i / 4].words[i % 4] ^ walk.blocks[1][i / 4].words[i % 4] ^ unit;
  }
  std::array keys{key, key};
  std::ranges::copy(other_seed, &keys[1][kRootSeed]);
  keys[1][kBitCorrections] |= 1U << 31U;
  return keys;
}

}  // namespace blindfetch::dpf
