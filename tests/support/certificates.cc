#include "tests/support/certificates.h"

#include "base/error.h"

namespace blindfetch::testing {
namespace {

void openssl(const Command& arguments) {
  const Finished finished = run(Command{"/usr/bin/env", "openssl"} + arguments);
  if (finished.code != 0) throw std::runtime_error("openssl failed: " + finished.err);
}

Command new_key(const std::string& path, const std::string& name) {
  return {"req",    "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
          "-noenc", "-keyout", path, "-subj",    "/CN=" + name};
}

}  // namespace

Authority::Authority() {
  openssl(new_key(folder_ / "authority.key", folder_.path().filename()) +
          Command{"-x509", "-out", certificate()});
}

Command Authority::sign(const std::string& names, int days) {
  const std::string name = concat("holder", signed_++);
  const std::string path = folder_ / name;
  openssl(new_key(path + ".key", name) +
          Command{"-addext", "subjectAltName=" + names, "-out", path + ".csr"});
  openssl({"x509", "-req", "-in", path + ".csr", "-copy_extensions", "copy", "-days", concat(days),
           "-CA", certificate(), "-CAkey", folder_ / "authority.key", "-out", path + ".pem"});
  return {"--tls-cert", path + ".pem", "--tls-key", path + ".key"};
}

}  // namespace blindfetch::testing
