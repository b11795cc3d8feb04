#include "layouts/hiding/entries.h"

namespace blindfetch::hiding {

Digest input_of(ByteView key) {
  return sha256({bytes_of(std::string_view("blindfetch hidden key 1")), key});
}

EntryKeys::EntryKeys(const voprf::Output& output, ByteView label)
    : place_(hmac_sha512(output, {label, bytes_of(std::string_view("place"))})),
      key_(hmac_sha512(output, {label, bytes_of(std::string_view("key"))})) {}

Bytes EntryKeys::seal(ByteView value) const {
  Bytes entry(tag().begin(), tag().end());
  append(entry, siv_seal(key_, tag(), value));
  return entry;
}

std::optional<Bytes> EntryKeys::open(ByteView entry) const {
  return siv_open(key_, tag(), entry.subspan(kTagBytes));
}

const voprf::Output* Outputs::find(const Digest& input) const {
  const auto found = outputs_.find(input);
  return found == outputs_.end() ? nullptr : &found->second;
}

}  // namespace blindfetch::hiding
