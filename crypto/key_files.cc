#include "crypto/key_files.h"

#include <algorithm>

#include "base/error.h"
#include "base/input/input_stream.h"

namespace blindfetch {
namespace {

Secret<uint8_t> read_key_file(const std::string& path) {
  if (path.empty()) fail(ErrorKind::kInput, "the path of a key is empty");
  std::string text = read_text(path, kMostPemBytes);
  Secret<uint8_t> held(text.begin(), text.end());
  wipe(text.data(), text.size());
  return held;
}

}  // namespace

ed25519::SigningKey read_signing_key(const std::string& path) {
  return parse_signing_key(text_of(read_key_file(path)), path);
}

std::vector<ed25519::PublicKey> read_publisher_keys(std::span<const std::string> paths) {
  std::vector<ed25519::PublicKey> keys;
  for (const std::string& path : paths) {
    std::ranges::copy(parse_public_keys(text_of(read_key_file(path)), path),
                      std::back_inserter(keys));
  }
  return keys;
}

}  // namespace blindfetch
