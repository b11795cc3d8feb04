// Certificates, keys and tokens from users' files. gRPC would report a fault in one only as a
// failed connection.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace blindfetch {

// In PEM.
struct TlsIdentity {
  // Fails unless the key is that of the first certificate.
  static TlsIdentity read(const std::string& chain_path, const std::string& key_path);

  std::string chain;
  std::string key;
  bool is_current = false;  // whether the first certificate is within its dates
};

// One or more, in PEM.
std::string read_certificates(const std::string& path);

inline constexpr size_t kLeastTokenBytes = 16;
inline constexpr size_t kMostTokenBytes = 4096;

// Empty if it can be sent as a bearer token. It never quotes the token.
std::string token_fault(std::string_view token);
// One a line. Blank lines and comments from # are passed over. Without `pass_over` to take the
// fault of a bad line, that is an error, and so is a file with no token.
using PassOver = std::function<void(const std::string& fault)>;
std::vector<std::string> read_tokens(const std::string& path, const PassOver& pass_over = nullptr);

}  // namespace blindfetch
