#include "tests/support/certificates.h"

#include <openssl/ec.h>
#include <openssl/pem.h>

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

std::string with_twin_signature(const std::string& certificate) {
  const std::shared_ptr<BIO> text(BIO_new(BIO_s_mem()), BIO_free);
  BIO_puts(text.get(), certificate.c_str());
  const std::shared_ptr<X509> parsed(PEM_read_bio_X509(text.get(), nullptr, nullptr, nullptr),
                                     X509_free);
  const ASN1_BIT_STRING* bits = nullptr;
  X509_get0_signature(&bits, nullptr, parsed.get());
  const uint8_t* der = ASN1_STRING_get0_data(bits);
  const std::shared_ptr<ECDSA_SIG> pair(d2i_ECDSA_SIG(nullptr, &der, ASN1_STRING_length(bits)),
                                        ECDSA_SIG_free);
  const std::shared_ptr<EC_GROUP> curve(EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1),
                                        EC_GROUP_free);
  BIGNUM* negated = BN_new();
  BN_sub(negated, EC_GROUP_get0_order(curve.get()), ECDSA_SIG_get0_s(pair.get()));
  ECDSA_SIG_set0(pair.get(), BN_dup(ECDSA_SIG_get0_r(pair.get())), negated);
  uint8_t* twin = nullptr;
  const int size = i2d_ECDSA_SIG(pair.get(), &twin);
  ASN1_STRING_set0(const_cast<ASN1_BIT_STRING*>(bits), twin, size);
  PEM_write_bio_X509(text.get(), parsed.get());
  std::string written(BIO_ctrl_pending(text.get()), '\0');
  BIO_read(text.get(), written.data(), static_cast<int>(written.size()));
  return written;
}

}  // namespace blindfetch::testing
