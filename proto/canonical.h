// An encoding of a message that depends only on its values, which Protobuf's own does not promise.
#pragma once

#include <google/protobuf/message.h>

#include "base/bytes.h"

namespace blindfetch {

// Returns the encoding of `message`. It has each field that is set (not zero, not empty), by rising
// number, once for each element: the number in 4 bytes, then an integer in 8, or a length in 8 and
// the string or nested encoding. So a field added later leaves the encoding of earlier messages as
// it was. Throws std::logic_error for a field that is not an unsigned integer, a string or a
// message.
Bytes canonical_encoding(const google::protobuf::Message& message);

}  // namespace blindfetch
