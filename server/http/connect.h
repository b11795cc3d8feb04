// The Connect protocol's forms of errors and messages: https://connectrpc.com/docs/protocol.
#pragma once

#include <google/protobuf/message.h>
#include <grpcpp/support/status.h>

#include "server/http/call.h"

namespace blindfetch::http {

inline constexpr const char* kJsonType = "application/json";
inline constexpr const char* kProtoType = "application/proto";
inline constexpr const char* kStreamType = "application/connect+proto";

// Each message of a stream is in an envelope: a byte of flags, and its length in 4 bytes.
inline constexpr size_t kEnvelopeBytes = 5;

// Returns the response of a unary call that has failed. Without `status`, it has the code's own.
ResponsePart error_response(const grpc::Status& error, std::optional<unsigned> status = {});

// Returns the envelope of a message of that size.
std::string envelope(size_t message_bytes);

// Returns the last message of a stream, in its envelope. `server_time` becomes its metadata.
std::string end_of_stream(const grpc::Status& outcome, std::optional<Clock::duration> server_time);

// Returns the message at the start of `bytes`, or nothing if it is not whole yet. Throws kInput as
// soon as its envelope shows that it is compressed, or larger than `most_bytes`.
std::optional<ByteView> enveloped_message(ByteView bytes, size_t most_bytes);

// These two are for a message in JSON, or else in Protobuf's own encoding. The first throws kInput
// if it is malformed.
void decode(ByteView bytes, bool is_json, google::protobuf::Message& message);
std::string encode(const google::protobuf::Message& message, bool is_json);

}  // namespace blindfetch::http
