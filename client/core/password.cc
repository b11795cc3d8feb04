#include "client/core/password.h"

// NTLM is MD4, which OpenSSL's newer calls have only with a provider that may not be installed.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/md4.h>
#include <openssl/sha.h>

#include "base/error.h"
#include "base/text.h"
#include "crypto/secret_random.h"
#include "layouts/hashes/reader.h"

namespace blindfetch {
namespace {

Secret<uint16_t> utf16_of(std::string_view text) {
  Secret<uint16_t> units;
  for_each_character(text, [&](char32_t code, std::string_view /*bytes*/) {
    if (code > 0xFFFF) units.push_back(static_cast<uint16_t>(0xD7C0 + (code >> 10U)));
    units.push_back(static_cast<uint16_t>(code > 0xFFFF ? 0xDC00 + (code & 0x3FFU) : code));
  });
  return units;
}

}  // namespace

std::string hash_password(std::string_view password, std::string_view algorithm) {
  if (algorithm == hashes::kNtlm.name) {
    const Secret<uint16_t> units = utf16_of(password);
    Secret<uint8_t> hash(hashes::kNtlm.bytes);
    MD4(bytes_of(units).data(), bytes_of(units).size(), hash.data());
    return to_hex(hash);
  }
  Secret<uint8_t> hash(hashes::kSha1.bytes);
  SHA1(bytes_of(password).data(), password.size(), hash.data());
  return to_hex(hash);
}

void ask_for_passwords(std::span<const std::string> passwords, LookupOptions& options) {
  options.check_manifest = [](const v1::Manifest& manifest) {
    if (manifest.has_hashes()) return;
    fail(ErrorKind::kInput, "the database has the layout ", manifest.layout(),
         ", and passwords are checked against hashes; see `blindfetch info`");
  };
  options.leading_keys = [passwords](const v1::Manifest& manifest) {
    std::vector<std::string> hashes;
    hashes.reserve(passwords.size());
    for (const std::string& password : passwords) {
      hashes.push_back(hash_password(password, manifest.hashes().algorithm()));
    }
    return hashes;
  };
}

}  // namespace blindfetch
