#include "filter/selector.h"

#include <set>

#include "base/error.h"
#include "crypto/rlwe/cipher.h"
#include "crypto/secret_random.h"
#include "filter/chunk.h"
#include "filter/files.h"
#include "filter/records.h"

namespace blindfetch::filter {

void make_selector(std::span<const std::string> keys, uint32_t buckets, File& selector,
                   File& key_file, uint32_t max_keys) {
  v1::FilterSelector open;
  v1::FilterKey kept;
  open.set_seed(load_le<uint64_t>(fresh_public_seed().data()));
  open.set_max_keys(max_keys);
  Secret<uint32_t> wanted;
  std::set<std::string> distinct;
  for (const std::string& key : keys) {
    const auto [normal, is_new] = distinct.insert(normal_key(key));
    if (!is_new) continue;
    wanted.push_back(bucket_of(*normal, open.seed(), buckets));
    kept.add_keys(key);
  }
  if (std::min<size_t>(wanted.size(), buckets) > max_keys) {
    fail(ErrorKind::kInput, "there are ", wanted.size(), " keys, and --max-keys is ", max_keys,
         "; raise it to a round number, since the selector shows it");
  }
  const rlwe::Cipher cipher(kRlweParams.chain());
  const rlwe::SecretKey secret = cipher.make_key();
  for (uint32_t bucket = 0; bucket < buckets; ++bucket) {
    uint32_t mask = 0;
    for (const uint32_t one : wanted) mask |= equal_mask(one, bucket);
    Bytes ciphertext;
    cipher.encrypt(secret, {(kRlweParams.modulus() >> kPlainBits) * (mask & 1U)}, ciphertext);
    open.add_buckets(std::string(text_of(ciphertext)));
  }
  kept.set_selector_hash(hash_of(open));
  kept.mutable_secret()->assign(text_of(bytes_of(secret.ternary)));
  write_start(key_file, kKeyFile);
  write_message(key_file, kept);
  wipe(kept.mutable_secret()->data(), kept.secret().size());
  write_start(selector, kSelectorFile);
  write_message(selector, open);
}

}  // namespace blindfetch::filter
