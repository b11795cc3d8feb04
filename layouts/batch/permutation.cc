#include "layouts/batch/permutation.h"

#include <openssl/evp.h>

#include <algorithm>

#include "base/error.h"
#include "crypto/secret_random.h"

namespace blindfetch::batch {
namespace {

// Two places keep their difference through two rounds with probability 1 / positions, and a
// matching can fail with as few as four positions. That takes more rounds than wide halves would.
constexpr uint64_t kFeistelRounds = 24;
constexpr size_t kPlacesAtOnce = 256;

using CipherContext = std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)>;
using AesBlock = std::array<uint64_t, 2>;

void require_aes(bool succeeded) {
  if (!succeeded) fail(ErrorKind::kUnavailable, "OpenSSL cannot run AES");
}

// Returns floor(block * modulus / 2^128).
uint64_t scale_block(const AesBlock& block, uint64_t modulus) {
  __extension__ using Wide = unsigned __int128;
  const Wide low = Wide{block[0]} * modulus;
  return static_cast<uint64_t>(((Wide{block[1]} * modulus) + (low >> 64U)) >> 64U);
}

// Returns value mod modulus, for a value below twice the modulus.
uint64_t reduce_sum(uint64_t value, uint64_t modulus) {
  const uint64_t less = value - modulus;
  return less + (modulus & (0 - (less >> 63U)));
}

}  // namespace

Permutation::Permutation(const Digest& key, uint64_t buckets, uint64_t positions)
    : buckets_(buckets), positions_(positions) {
  CipherContext cipher(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  require_aes(cipher && EVP_EncryptInit_ex(cipher.get(), EVP_aes_256_ecb(), nullptr, key.data(),
                                           nullptr) == 1);
  cipher_ = std::move(cipher);
}

void Permutation::run(std::span<Place> places, bool backwards) const {
  // Threads may not encrypt with one context at once.
  const CipherContext cipher(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  require_aes(cipher && EVP_CIPHER_CTX_copy(cipher.get(), cipher_.get()) == 1);
  Secret<AesBlock> blocks;
  for (; !places.empty(); places = places.subspan(blocks.size())) {
    blocks.resize(std::min(places.size(), kPlacesAtOnce));
    const ByteSpan bytes = writable_bytes_of(blocks);
    for (uint64_t step = 0; step < kFeistelRounds; ++step) {
      const uint64_t round = backwards ? kFeistelRounds - 1 - step : step;
      const bool moves_bucket = round % 2 == 1;
      const auto kept = moves_bucket ? &Place::position : &Place::bucket;
      const auto moved = moves_bucket ? &Place::bucket : &Place::position;
      const uint64_t modulus = moves_bucket ? buckets_ : positions_;
      for (size_t i = 0; i < blocks.size(); ++i) blocks[i] = {places[i].*kept, round};
      int written = 0;
      require_aes(EVP_EncryptUpdate(cipher.get(), bytes.data(), &written, bytes.data(),
                                    static_cast<int>(bytes.size())) == 1);
      for (size_t i = 0; i < blocks.size(); ++i) {
        const uint64_t shift = scale_block(blocks[i], modulus);
        uint64_t& half = places[i].*moved;
        half = reduce_sum(half + (backwards ? modulus - shift : shift), modulus);
      }
    }
  }
}

}  // namespace blindfetch::batch
