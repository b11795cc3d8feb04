#include "rpc/credentials.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "base/input/line_reader.h"
#include "base/sizes.h"
#include "base/text.h"

namespace blindfetch {
namespace {

constexpr uint64_t kMostFileBytes = 16 * kMiB;

// Returns the first object of its kind in the text, or null.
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

bool is_whole_pem(const std::string& text) {
  const std::shared_ptr<BIO> input(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())),
                                   BIO_free);
  while (X509* certificate = PEM_read_bio_X509_AUX(input.get(), nullptr, nullptr, nullptr)) {
    X509_free(certificate);
  }
  const bool is_at_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  ERR_clear_error();
  return is_at_end;
}

}  // namespace

std::string read_certificates(const std::string& path) {
  std::string text = read_text(path, kMostFileBytes);
  if (!from_pem(text, PEM_read_bio_X509, X509_free)) {
    fail(ErrorKind::kInput, path,
         " has no certificate in PEM, which starts with -----BEGIN CERTIFICATE-----");
  }
  if (!is_whole_pem(text)) fail(ErrorKind::kInput, path, " is cut short or damaged");
  return text;
}

TlsIdentity TlsIdentity::read(const std::string& chain_path, const std::string& key_path) {
  TlsIdentity identity{read_certificates(chain_path), read_text(key_path, kMostFileBytes)};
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

// It reads only two headers, where parsing the whole would take longer than most calls do.
std::string signed_part_of(std::string_view certificate) {
  const std::shared_ptr<BIO> input(
      BIO_new_mem_buf(certificate.data(), static_cast<int>(certificate.size())), BIO_free);
  uint8_t* der = nullptr;
  long size = 0;
  PEM_bytes_read_bio(&der, &size, nullptr, PEM_STRING_X509, input.get(), nullptr, nullptr);
  const std::shared_ptr<uint8_t> owner(der, [](uint8_t* held) { OPENSSL_free(held); });
  const uint8_t* next = der;
  bool is_sound = der != nullptr;
  for (int depth = 0, tag = 0, tag_class = 0; depth < 2 && is_sound; ++depth) {
    is_sound = ASN1_get_object(&next, &size, &tag, &tag_class, size) == V_ASN1_CONSTRUCTED;
  }
  ERR_clear_error();
  return is_sound ? std::string(next, next + size) : std::string(certificate);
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

std::vector<std::string> read_tokens(const std::string& path, const PassOver& pass_over) {
  constexpr std::string_view kAdvice = "; make one with `openssl rand -hex 32`";
  InputStream input(File::open(path), {.most_bytes = kMostFileBytes});
  input.take_as_text();
  LineReader lines(input,
                   {.has_encoding_option = false, .is_secret = true, .pass_over = pass_over});
  std::vector<std::string> tokens;
  naming_input(path, [&] {
    while (lines.next_filled()) {
      std::string_view line = trim_ascii(lines.line());
      if (line.starts_with('#')) continue;
      if (const size_t gap = line.find_first_of(" \t");
          gap != std::string_view::npos && trim_ascii(line.substr(gap)).starts_with('#')) {
        line = line.substr(0, gap);
      }
      if (const std::string fault = token_fault(line); !fault.empty()) {
        lines.reject(lines.number(), concat(fault, kAdvice));
      } else {
        tokens.emplace_back(line);
      }
    }
  });
  if (tokens.empty() && !pass_over) fail(ErrorKind::kInput, path, " has no token", kAdvice);
  return tokens;
}

std::string read_token(const std::string& path) {
  std::vector<std::string> tokens = read_tokens(path);
  if (tokens.size() > 1) {
    fail(ErrorKind::kInput, path, " has ", tokens.size(), " tokens; keep only your own in it");
  }
  return std::move(tokens[0]);
}

}  // namespace blindfetch
