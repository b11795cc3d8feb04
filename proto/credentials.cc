#include "proto/credentials.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "base/file.h"
#include "base/sizes.h"
#include "base/text.h"

namespace blindfetch {
namespace {

constexpr uint64_t kMostFileBytes = 16 * kMiB;

// The first in the text, or null.
template <class Object>
std::shared_ptr<Object> from_pem(const std::string& text,
                                 Object* (*read)(BIO*, Object**, pem_password_cb*, void*),
                                 void (*release)(Object*)) {
  const std::shared_ptr<BIO> input(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())),
                                   BIO_free);
  // Left to itself, OpenSSL would ask the terminal for a password.
  Object* object = read(input.get(), nullptr, [](char*, int, int, void*) { return -1; }, nullptr);
  ERR_clear_error();
  return {object, release};
}

}  // namespace

std::string read_certificates(const std::string& path) {
  std::string text = read_whole(path, kMostFileBytes);
  if (!from_pem(text, PEM_read_bio_X509, X509_free)) {
    fail(ErrorKind::kInput, path,
         " has no certificate in PEM, which starts with -----BEGIN CERTIFICATE-----");
  }
  return text;
}

TlsIdentity TlsIdentity::read(const std::string& chain_path, const std::string& key_path) {
  TlsIdentity identity{read_certificates(chain_path), read_whole(key_path, kMostFileBytes)};
  const auto certificate = from_pem(identity.chain, PEM_read_bio_X509, X509_free);
  const auto key = from_pem(identity.key, PEM_read_bio_PrivateKey, EVP_PKEY_free);
  if (!key) fail(ErrorKind::kInput, key_path, " has no private key in PEM without a password");
  const bool matches = X509_check_private_key(certificate.get(), key.get()) == 1;
  ERR_clear_error();
  if (!matches) {
    fail(ErrorKind::kInput, key_path, " is not the key of the first certificate in ", chain_path);
  }
  identity.is_current = X509_cmp_current_time(X509_get0_notBefore(certificate.get())) < 0 &&
                        X509_cmp_current_time(X509_get0_notAfter(certificate.get())) > 0;
  return identity;
}

std::string token_fault(std::string_view token) {
  if (!std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; })) {
    return "a token is printable ASCII with no spaces";
  }
  if (token.size() < kLeastTokenBytes || token.size() > kMostTokenBytes) {
    return concat("a token has ", kLeastTokenBytes, " to ", kMostTokenBytes, " characters");
  }
  return "";
}

std::vector<std::string> read_tokens(const std::string& path) {
  constexpr std::string_view kAdvice = "; make one with `openssl rand -hex 32`";
  const std::string text = read_whole(path, kMostFileBytes);
  std::vector<std::string> tokens;
  size_t number = 0;
  for (size_t start = text.size() - without_mark(text).size(); start < text.size();) {
    const size_t end = std::min(text.find('\n', start), text.size());
    std::string_view line = trim_ascii(std::string_view(text).substr(start, end - start));
    start = end + 1;
    ++number;
    if (line.empty() || line.starts_with('#')) continue;
    if (const size_t gap = line.find_first_of(" \t");
        gap != std::string_view::npos && trim_ascii(line.substr(gap)).starts_with('#')) {
      line = line.substr(0, gap);
    }
    if (const std::string fault = token_fault(line); !fault.empty()) {
      fail(ErrorKind::kInput, path, ", line ", number, ": ", fault, kAdvice);
    }
    tokens.emplace_back(line);
  }
  if (tokens.empty()) fail(ErrorKind::kInput, path, " has no token", kAdvice);
  return tokens;
}

}  // namespace blindfetch
