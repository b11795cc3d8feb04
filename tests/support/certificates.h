// An authority of the test's own, and certificates that it signs.
#pragma once

#include "tests/support/programs.h"

namespace blindfetch::testing {

class Authority {
 public:
  Authority();

  std::string certificate() const { return folder_ / "authority.pem"; }
  // Returns `--tls-cert FILE --tls-key FILE`. `names` is as for subjectAltName.
  Command sign(const std::string& names = "IP:127.0.0.1,DNS:localhost", int days = 2);

 private:
  Folder folder_;
  size_t signed_ = 0;
};

// Returns a certificate of such an authority's in PEM, with the other signature that is as valid.
std::string with_twin_signature(const std::string& certificate);

}  // namespace blindfetch::testing
