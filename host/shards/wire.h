// What both ends do with the messages between ranks.
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "blindfetch/internal/shards.pb.h"

namespace blindfetch::internal {

// Zeroes a message's field, since queries and answers may be secret shares or seeds.
inline void wipe(std::string& bytes) { blindfetch::wipe(bytes.data(), bytes.size()); }

// Returns the exception that is being handled as a message. Call it only in a catch block.
inline Report::Failure current_failure() {
  Report::Failure failure;
  try {
    throw;
  } catch (const std::exception& error) {
    const auto* ours = dynamic_cast<const Error*>(&error);
    failure.set_kind(
        static_cast<uint32_t>(ours != nullptr ? ours->kind() : ErrorKind::kUnavailable));
    failure.set_message(error.what());
  }
  return failure;
}

// Returns the failure that `rank` reported as an Error, whose message names the rank.
inline Error error_of(size_t rank, const Report::Failure& failure) {
  return {static_cast<ErrorKind>(failure.kind()), concat("rank ", rank, ": ", failure.message())};
}

}  // namespace blindfetch::internal
