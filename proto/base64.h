// Base64 in the standard alphabet, with padding (RFC 4648).
#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"

namespace blindfetch {

// Returns the bytes in base64, on one line.
std::string to_base64(ByteView bytes);

// Decodes padded base64. Returns nothing if the text is malformed or is over 1 GiB.
std::optional<Bytes> from_base64(std::string_view text);

}  // namespace blindfetch
