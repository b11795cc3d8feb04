// Base64 in the standard alphabet, with padding (RFC 4648).
#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"

namespace blindfetch {

std::string to_base64(ByteView bytes);
std::optional<Bytes> from_base64(std::string_view text);

}  // namespace blindfetch
