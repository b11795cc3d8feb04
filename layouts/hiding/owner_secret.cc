#include "layouts/hiding/owner_secret.h"

namespace blindfetch::hiding {
namespace {

// The purpose ends in a zero byte, so no two uses meet.
Secret<uint8_t> derived(ByteView seed, std::string_view purpose, std::string_view context = "") {
  return hmac_sha512(seed, {bytes_of(purpose), std::array<uint8_t, 1>{}, bytes_of(context)});
}

}  // namespace

OwnerSecret::OwnerSecret(ByteView seed)
    : seed_(seed.begin(), seed.end()),
      oprf_(ByteView(derived(seed, "oprf")).first(voprf::kSeedBytes), "blindfetch") {}

std::string OwnerSecret::label(std::string_view version,
                               const std::optional<std::string>& partition) const {
  const std::string context = std::string(version) + (partition ? '=' + *partition : "");
  return std::string(text_of(derived(seed_, "label", context)).substr(0, kLabelBytes));
}

Secret<uint8_t> OwnerSecret::sealing_key(std::string_view label) const {
  return derived(seed_, "sealing", label);
}

}  // namespace blindfetch::hiding
