// The server's end of a keyed stream.
#pragma once

#include "schemes/api/scheme_server.h"
#include "schemes/rlwe/eval_keys/sizes.h"

namespace blindfetch::eval_keys {

// What every stream of one database shares.
struct Served {
  Sizes sizes;
  Batcher& batcher;
  std::vector<size_t> stripe_bytes;
  std::shared_ptr<PreparedDatabase> prepared;
};

// Any bytes of the right length are a query or a key, and bad ones spoil only their own reply.
// With `blocks`, each query is followed by its own database.
std::unique_ptr<Session> open_session(std::shared_ptr<const Served> served,
                                      Blocks* blocks = nullptr);

}  // namespace blindfetch::eval_keys
