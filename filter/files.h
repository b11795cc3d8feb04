// The filter's three kinds of file. Each is a line that names its kind and revision, and then
// messages: a length in 8 bytes, the message, and the first 8 bytes of its SHA-256.
#pragma once

#include "base/file.h"
#include "blindfetch/v1/filter.pb.h"

namespace blindfetch::filter {

inline constexpr std::string_view kSelectorFile = "selector";
inline constexpr std::string_view kKeyFile = "key";
inline constexpr std::string_view kBufferFile = "buffer";

// Writes the first line of a file of one of those kinds.
void write_start(File& file, std::string_view kind);
// Writes a message with its length and checksum.
void write_message(File& file, const google::protobuf::Message& message);

// Reads the next message. Returns false at the end of the file, even within a message, and throws
// kVerification for damage.
bool read_message(File& file, google::protobuf::Message& message);
// Reads the first line, and a message that must be there. Throws kInput for another kind or
// revision, and kVerification for damage.
void read_first(File& file, std::string_view kind, google::protobuf::Message& message);

// Throws kVerification, saying that the file is damaged or truncated.
[[noreturn]] void damaged(const File& file);

// Returns the SHA-256 of a selector's ciphertexts, which ties key and buffer files to it.
std::string hash_of(const v1::FilterSelector& selector);

}  // namespace blindfetch::filter
