// The filter's three kinds of file. Each is a line that names its kind and revision, and then
// messages: a length in 8 bytes, the message, and the first 8 bytes of its SHA-256.
#pragma once

#include "base/file.h"
#include "blindfetch/v1/filter.pb.h"

namespace blindfetch::filter {

inline constexpr std::string_view kSelectorFile = "selector";
inline constexpr std::string_view kKeyFile = "key";
inline constexpr std::string_view kBufferFile = "buffer";

void write_start(File& file, std::string_view kind);
void write_message(File& file, const google::protobuf::Message& message);

// False at the end of the file, even within a message. Damage fails with kVerification.
bool read_message(File& file, google::protobuf::Message& message);
// The start, and a message that must be there. Fails with kInput for another kind or revision.
void read_first(File& file, std::string_view kind, google::protobuf::Message& message);

[[noreturn]] void damaged(const File& file);

std::string hash_of(const v1::FilterSelector& selector);

}  // namespace blindfetch::filter
