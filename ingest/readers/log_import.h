// Reads a Certificate Transparency log's entries, in order.
#pragma once

#include <functional>
#include <ostream>

#include "base/input/input_stream.h"

namespace blindfetch {

// Returns whether the input starts as a reply to RFC 6962's get-entries does. It consumes nothing.
bool looks_like_log(InputStream& input);

// Calls `add` for each leaf. The input is any number of those replies, or of their entries, bare or
// in arrays; or else one leaf a line in base64. With `force`, a blank line among those is an empty
// leaf. Throws kInput for anything else.
void import_log(InputStream& input, const std::function<void(ByteView leaf)>& add, bool force);

}  // namespace blindfetch
