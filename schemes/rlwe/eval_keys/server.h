// The server's end of a stream that starts with evaluation keys.
#pragma once

#include "schemes/api/scheme_server.h"
#include "schemes/rlwe/eval_keys/sizes.h"

namespace blindfetch::eval_keys {

// What every stream of one database shares.
struct Served {
  Sizes sizes;
  Batcher& batcher;
  std::vector<size_t> stripe_bytes;  // the size of each stripe's answer to one query
  std::shared_ptr<PreparedDatabase> prepared;
};

// Returns a session that takes the keys once, and then queries. It checks only their order and
// length: any bytes are a query or a key, and bad ones spoil only their own reply. With `blocks`,
// which must outlive the session, the evaluator gets each query followed by its own database.
std::unique_ptr<Session> open_session(std::shared_ptr<const Served> served,
                                      Blocks* blocks = nullptr);

}  // namespace blindfetch::eval_keys
