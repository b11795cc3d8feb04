// The messages of one stream between a client and one party, in order and with their exact sizes.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <vector>

#include "rpc/framing.h"

namespace blindfetch {

// A scheme makes its schedule from the number of look-ups alone, before it sees which slots are
// wanted, and ClientStream sends and accepts nothing else. That is why the number and the sizes of
// messages cannot depend on a key. The members are in the order in which they happen.
struct Schedule {
  // A message from the client.
  struct Sent {
    MessageId id;
    uint64_t bytes;
  };

  // A message from the server. The scheme is given it in parts of `part_bytes`, of which the last
  // may be shorter, so that a long reply is never held whole.
  struct Received {
    MessageId id;
    uint64_t bytes;
    uint64_t part_bytes = kFrameBytes;
  };

  struct RoundTrip {
    Sent request;
    Received reply;
  };

  // Returns the round trip of the query with this number.
  static RoundTrip query_and_reply(uint32_t number, uint64_t query_bytes, uint64_t reply_bytes,
                                   uint64_t part_bytes = kFrameBytes) {
    return {{{number, v1::KIND_QUERY}, query_bytes},
            {{number, v1::KIND_REPLY}, reply_bytes, part_bytes}};
  }

  // Returns the bytes of all the frames, in each direction.
  Traffic traffic() const;

  // A round trip that every party must finish before any party is sent anything more.
  std::optional<RoundTrip> handshake;
  // Messages that have no reply and serve all the queries, such as evaluation keys.
  std::vector<Sent> setup;
  // What the server sends unasked. It is read once the first window of queries has been sent.
  std::optional<Received> preamble;
  // The number of query messages, and the round trip of each. `query` may refer to the
  // SchemeClient.
  uint32_t queries = 0;
  std::function<RoundTrip(uint32_t number)> query;

  // How many queries may be unanswered. Several in flight share the server's scans.
  size_t window = 1;
  // How much longer than usual the server may stay silent, for a scheme that computes slowly.
  std::chrono::seconds extra_patience{};
};

}  // namespace blindfetch
