#include "layouts/signing/head.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "proto/canonical.h"

namespace blindfetch::signing {
namespace {

std::string head_message(const v1::Head& head) {
  return std::string("blindfetch head 1").append(text_of(canonical_encoding(head)));
}

}  // namespace

std::string hash_of(const google::protobuf::Message& message) {
  return std::string(text_of(sha256({canonical_encoding(message)})));
}

v1::SignedHead sign(const v1::Head& head, const ed25519::SigningKey& key) {
  v1::SignedHead signed_head;
  *signed_head.mutable_head() = head;
  signed_head.set_public_key(std::string(text_of(key.public_key())));
  signed_head.set_signature(std::string(text_of(key.sign(bytes_of(head_message(head))))));
  return signed_head;
}

bool is_intact(const v1::SignedHead& signed_head) {
  return ed25519::verifies(bytes_of(signed_head.public_key()),
                           bytes_of(head_message(signed_head.head())),
                           bytes_of(signed_head.signature()));
}

std::string term_fault(const v1::Head& head, std::string_view name, WallTime now) {
  if (head.name() != name) {
    return concat("it was signed as ", quote(head.name()), ", and not as ", quote(name));
  }
  if (unix_seconds(now) < head.expires()) return "";
  return concat("its signature expired at ", format_time(head.expires()),
                ", and by this machine's clock it is ", format_time(unix_seconds(now)));
}

void require_trusted(const v1::SignedHead& signed_head, std::span<const ed25519::PublicKey> keys,
                     std::string_view name, WallTime now) {
  if (!signed_head.has_head()) refuse("it is not signed");
  const ByteView signer = bytes_of(signed_head.public_key());
  if (std::ranges::none_of(keys, [&](ByteView key) { return std::ranges::equal(key, signer); })) {
    refuse("it is signed with another key");
  }
  if (!is_intact(signed_head)) refuse("its head does not match its signature");
  if (const std::string fault = term_fault(signed_head.head(), name, now); !fault.empty()) {
    refuse(fault);
  }
}

void refuse(std::string_view cause) {
  fail(ErrorKind::kVerification, "the database is refused under --publisher-key: ", cause);
}

}  // namespace blindfetch::signing
