// What passed on one Fetch stream, so that it can be sent again.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "rpc/framing.h"

namespace blindfetch::bench {

// The serialized messages of one look-up between a client and one party.
struct Recording {
  // A request or a response.
  struct Message {
    bool is_request = false;
    std::string bytes;
    // For a response, how many requests the server needs before it can send it.
    size_t after_requests = 0;
  };

  std::vector<Message> messages;          // in the order in which the client sent and read them
  Traffic traffic;                        // of all the messages
  std::chrono::seconds extra_patience{};  // see Schedule
};

// The sizes and the order of a look-up's messages, without their contents.
struct StreamShape {
  // A response, and how many requests the server needs before it can send it.
  struct Response {
    size_t bytes = 0;
    size_t after_requests = 0;
  };

  size_t requests = 0;
  std::vector<Response> responses;  // one or more, in order
};

}  // namespace blindfetch::bench
