// Reads a Certificate Transparency log's entries, in order.
#pragma once

#include <functional>
#include <ostream>

#include "base/input/input_stream.h"

namespace blindfetch {

// Whether it starts as a reply to RFC 6962's get-entries does.
bool looks_like_log(InputStream& input);

// The input is any number of those replies, or of their entries, bare or in arrays; or else one
// leaf a line in base64. With `force`, a blank line among those is an empty leaf.
void import_log(InputStream& input, const std::function<void(ByteView leaf)>& add, bool force);

}  // namespace blindfetch
