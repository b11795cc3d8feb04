// Reading messages that come from outside.
#pragma once

#include <google/protobuf/message.h>

#include <string_view>

namespace blindfetch {

// Returns whether the message, at any depth, has fields that this build does not know.
bool has_unknown_fields(const google::protobuf::Message& message);

// Parses untrusted bytes into `message`, and returns whether they are well formed. Unlike
// Protobuf's own call, it writes nothing to standard error.
bool parse_quietly(std::string_view bytes, google::protobuf::Message& message);

}  // namespace blindfetch
