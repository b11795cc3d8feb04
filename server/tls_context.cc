#include "server/tls_context.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include "base/error.h"

namespace blindfetch {
namespace {

std::shared_ptr<BIO> reader_of(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free};
}

std::vector<std::shared_ptr<X509>> certificates_in(const std::string& pem) {
  const std::shared_ptr<BIO> text = reader_of(pem);
  std::vector<std::shared_ptr<X509>> all;
  while (X509* next = PEM_read_bio_X509_AUX(text.get(), nullptr, nullptr, nullptr)) {
    all.emplace_back(next, X509_free);
  }
  ERR_clear_error();
  return all;
}

bool use_identity(SSL_CTX* context, const TlsIdentity& identity) {
  const std::vector<std::shared_ptr<X509>> chain = certificates_in(identity.chain);
  for (size_t i = 0; i < chain.size(); ++i) {
    if ((i == 0 ? SSL_CTX_use_certificate(context, chain[i].get())
                : SSL_CTX_add1_chain_cert(context, chain[i].get())) != 1) {
      return false;
    }
  }
  const std::shared_ptr<EVP_PKEY> key(
      PEM_read_bio_PrivateKey(reader_of(identity.key).get(), nullptr, nullptr, nullptr),
      EVP_PKEY_free);
  return SSL_CTX_use_PrivateKey(context, key.get()) == 1;
}

}  // namespace

std::shared_ptr<SSL_CTX> make_tls_context(const TlsIdentity& identity, const std::string& path,
                                          const std::string& authorities) {
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (!context || !use_identity(context.get(), identity)) {
    const char* reason = ERR_reason_error_string(ERR_peek_last_error());
    ERR_clear_error();
    fail(ErrorKind::kInput, path,
         " cannot be used: ", reason != nullptr ? reason : "OpenSSL refuses it");
  }
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_cipher_list(context.get(), "ECDHE+AESGCM:ECDHE+CHACHA20");
  // A session that could be resumed would link one client's connections.
  SSL_CTX_set_options(context.get(), SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context.get(), 0);
  if (authorities.empty()) return context;
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  for (const std::shared_ptr<X509>& authority : certificates_in(authorities)) {
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context.get()), authority.get());
    SSL_CTX_add_client_CA(context.get(), authority.get());
  }
  return context;
}

std::string client_certificate(const SSL* connection) {
  const X509* certificate = SSL_get0_peer_certificate(connection);
  if (certificate == nullptr) return "";
  const std::shared_ptr<BIO> pem(BIO_new(BIO_s_mem()), BIO_free);
  PEM_write_bio_X509(pem.get(), certificate);
  char* text = nullptr;
  const auto size = static_cast<size_t>(BIO_get_mem_data(pem.get(), &text));
  return signed_part_of({text, size});
}

}  // namespace blindfetch
