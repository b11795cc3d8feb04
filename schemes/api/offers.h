// What both halves of every scheme share about offers: a client's limits, and its refusals.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/sizes.h"
#include "proto/parse.h"
#include "schemes/api/options.h"

namespace blindfetch {

// The most bytes that a client receives for one look-up, and the most that it sends in one message.
inline constexpr uint64_t kMaxDownloadBytes = 64 * kGiB;
inline constexpr uint64_t kMaxMessageBytes = 64 * kMiB;

// Throws kVerification, saying that the server's parameters for `scheme` are refused for `reason`.
[[noreturn]] void refuse_offer(std::string_view scheme, std::string_view reason);

// Refuses the offer unless ring LWE has at least 128-bit security at this degree, with the product
// of `primes` as its modulus.
void require_secure_ring(std::string_view scheme, uint32_t degree,
                         const std::vector<uint32_t>& primes);

// Returns an offer's parameters as a protobuf message. Refuses the offer if they are malformed, or
// have a field that this build does not know.
template <class Message>
Message parse_offer(std::string_view scheme, std::string_view parameters) {
  Message message;
  if (!parse_quietly(parameters, message) || has_unknown_fields(message)) {
    refuse_offer(scheme, "they are malformed");
  }
  return message;
}

}  // namespace blindfetch
