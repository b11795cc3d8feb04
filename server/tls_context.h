// OpenSSL's settings for the server's end of a connection.
#pragma once

#include <openssl/types.h>

#include <memory>

#include "rpc/credentials.h"

namespace blindfetch {

// Returns a context that shows `identity`. With `authorities`, in PEM, it requires a certificate
// that one of them signed. Throws kInput, naming `path`, for an identity that OpenSSL would not
// serve with, such as one whose key is too short.
std::shared_ptr<SSL_CTX> make_tls_context(const TlsIdentity& identity, const std::string& path,
                                          const std::string& authorities);

// Returns what was signed of the certificate that a connection's client showed, or an empty string.
std::string client_certificate(const SSL* connection);

}  // namespace blindfetch
