#include "crypto/symmetric.h"

#include <openssl/err.h>
#include <openssl/evp.h>

#include <climits>

#include "crypto/sodium.h"

namespace blindfetch {
namespace {

using SivContext = std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)>;

void require_siv(bool has_worked) {
  if (!has_worked) fail(ErrorKind::kUnavailable, "OpenSSL cannot do AES-256-SIV");
}

// With a `nonce`, it starts decrypting, and else encrypting.
SivContext start_siv(ByteView key, ByteView associated, Bytes nonce) {
  if (key.size() != kSivKeyBytes || associated.empty()) throw std::logic_error("misuse of SIV");
  static const EVP_CIPHER* const kCipher = EVP_CIPHER_fetch(nullptr, "AES-256-SIV", nullptr);
  SivContext context(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  require_siv(context && kCipher != nullptr &&
              EVP_CipherInit_ex2(context.get(), kCipher, key.data(), nullptr, nonce.empty() ? 1 : 0,
                                 nullptr) == 1);
  require_siv(nonce.empty() || EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_AEAD_SET_TAG,
                                                   kSivOverheadBytes, nonce.data()) == 1);
  int size = 0;
  require_siv(EVP_CipherUpdate(context.get(), nullptr, &size, associated.data(),
                               static_cast<int>(associated.size())) == 1);
  return context;
}

bool finish_siv(const SivContext& context, ByteView from, uint8_t* to) {
  int size = 0;
  return EVP_CipherUpdate(context.get(), to, &size, from.data(), static_cast<int>(from.size())) ==
             1 &&
         EVP_CipherFinal_ex(context.get(), to + size, &size) == 1;
}

}  // namespace

Secret<uint8_t> hmac_sha512(ByteView key, std::initializer_list<ByteView> parts) {
  start_sodium();
  crypto_auth_hmacsha512_state state{};
  crypto_auth_hmacsha512_init(&state, key.data(), key.size());
  for (const ByteView part : parts) crypto_auth_hmacsha512_update(&state, part.data(), part.size());
  Secret<uint8_t> output(crypto_auth_hmacsha512_BYTES);
  crypto_auth_hmacsha512_final(&state, output.data());
  return output;
}

Bytes siv_seal(ByteView key, ByteView associated, ByteView plain) {
  if (plain.empty() || plain.size() > INT_MAX) throw std::logic_error("misuse of SIV");
  const SivContext context = start_siv(key, associated, {});
  Bytes sealed(kSivOverheadBytes + plain.size());
  require_siv(finish_siv(context, plain, &sealed[kSivOverheadBytes]) &&
              EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_AEAD_GET_TAG, kSivOverheadBytes,
                                  sealed.data()) == 1);
  return sealed;
}

std::optional<Bytes> siv_open(ByteView key, ByteView associated, ByteView sealed) {
  if (sealed.size() <= kSivOverheadBytes || sealed.size() > INT_MAX) return std::nullopt;
  const ByteView nonce = sealed.first(kSivOverheadBytes);
  Bytes plain(sealed.size() - nonce.size());
  if (finish_siv(start_siv(key, associated, {nonce.begin(), nonce.end()}),
                 sealed.subspan(nonce.size()), plain.data())) {
    return plain;
  }
  ERR_clear_error();
  return std::nullopt;
}

}  // namespace blindfetch
