// The server's end of a stream that has nothing but queries of one size, several to a message.
#pragma once

#include "schemes/api/scheme_server.h"

namespace blindfetch {

// What every such stream of one database shares.
struct StripedService {
  Batcher& batcher;
  std::shared_ptr<PreparedDatabase> prepared;
  std::vector<size_t> stripe_bytes;  // of each stripe's answer
  size_t query_bytes;
  size_t queries_per_message;
  size_t window;
  // Refuses a message that is not whole, valid queries.
  std::function<void(ByteView)> check;
  Bytes preamble;  // or none
};

std::unique_ptr<Session> open_striped_session(std::shared_ptr<const StripedService> service);

}  // namespace blindfetch
