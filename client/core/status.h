// What the end of a call means, whatever carried it.
#pragma once

#include "base/error.h"

namespace blindfetch {

// gRPC's number for a call that ran out of time.
inline constexpr int kDeadlineExceeded = 4;

// Returns the error for a gRPC status other than OK, by its number and message, from that server.
Error error_of_status(const std::string& server, int code, std::string_view message);

// Returns whether an error is a server's refusal of more keys today.
bool is_past_quota(const Error& error);

}  // namespace blindfetch
