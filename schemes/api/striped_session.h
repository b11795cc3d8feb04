// The server's end of a stream that has nothing but queries of one size, several to a message.
#pragma once

#include "schemes/api/scheme_server.h"

namespace blindfetch {

// What every such stream of one database shares.
struct StripedService {
  Batcher& batcher;
  std::shared_ptr<PreparedDatabase> prepared;
  std::vector<size_t> stripe_bytes;  // the size of each stripe's answer to one query
  size_t query_bytes;
  size_t queries_per_message;  // at most
  size_t window;               // see Session::window
  // Throws kInput for a message that is not whole, valid queries.
  std::function<void(ByteView)> check;
  SharedBytes preamble;  // sent at the start of every stream, unless it is empty
};

// Returns a session that checks each query message and answers it with a StripedReply.
std::unique_ptr<Session> open_striped_session(std::shared_ptr<const StripedService> service);

}  // namespace blindfetch
