#include "proto/base64.h"

#include <openssl/evp.h>

#include <algorithm>

#include "base/sizes.h"

namespace blindfetch {

std::string to_base64(ByteView bytes) {
  Bytes text((4 * divide_up(bytes.size(), 3)) + 1);
  EVP_EncodeBlock(text.data(), bytes.data(), static_cast<int>(bytes.size()));
  return {text.begin(), text.end() - 1};
}

// OpenSSL passes over some stray characters, and reads padding as zeros wherever it stands.
std::optional<Bytes> from_base64(std::string_view text) {
  const size_t digits = std::min(text.find('='), text.size());
  if (text.size() % 4 != 0 || text.size() > kGiB || text.size() - digits > 2 ||
      text.find_first_not_of('=', digits) != std::string_view::npos) {
    return std::nullopt;
  }
  Bytes bytes(text.size() / 4 * 3);
  if (EVP_DecodeBlock(bytes.data(), bytes_of(text).data(), static_cast<int>(text.size())) !=
      static_cast<int>(bytes.size())) {
    return std::nullopt;
  }
  bytes.erase(bytes.end() - static_cast<ptrdiff_t>(text.size() - digits), bytes.end());
  return bytes;
}

}  // namespace blindfetch
