// Certificates, keys and tokens from users' files. gRPC would report a fault in one only as a
// failed connection.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace blindfetch {

// A chain of certificates and its private key, both as PEM text.
struct TlsIdentity {
  // Reads both files. Throws a kInput Error unless the chain is well formed, and the key has no
  // password and is that of the first certificate.
  static TlsIdentity read(const std::string& chain_path, const std::string& key_path);

  std::string chain;
  std::string key;
  bool is_current = false;  // whether the first certificate is within its dates
};

// Returns the text of a file of certificates in PEM. Throws a kInput Error if it has none, or is
// cut short or damaged.
std::string read_certificates(const std::string& path);

// Returns the part of a certificate in PEM that its authority signed, or the text itself if it is
// malformed. The rest does not name a client, since anyone can turn one ECDSA signature into
// another.
std::string signed_part_of(std::string_view certificate);

inline constexpr size_t kLeastTokenBytes = 16;
inline constexpr size_t kMostTokenBytes = 4096;

// Returns why `token` cannot be sent as a bearer token, or an empty string if it can. The reason
// never quotes the token.
std::string token_fault(std::string_view token);

// Takes the message for a bad line, which is then skipped.
using PassOver = std::function<void(const std::string& fault)>;

// Returns the tokens of a file that has one on each line. Blank lines and comments from # are
// skipped. Without `pass_over`, a bad line throws a kInput Error, and so does a file with no token.
std::vector<std::string> read_tokens(const std::string& path, const PassOver& pass_over = nullptr);

// Does the same for a client's file, and also throws if it has several.
std::string read_token(const std::string& path);

}  // namespace blindfetch
