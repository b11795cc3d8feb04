// The client's end of a keyed stream.
#pragma once

#include "schemes/api/scheme_client.h"
#include "schemes/rlwe/eval_keys/sizes.h"

namespace blindfetch::eval_keys {

// One reply, from front to back.
class Incoming {
 public:
  Incoming(Channel& channel, uint32_t number, uint64_t bytes)
      : channel_(channel), id_{number, v1::KIND_REPLY}, left_(bytes) {}

  void read(ByteSpan part) {
    left_ -= part.size();
    channel_.receive(id_, part, left_ == 0);
  }

 private:
  Channel& channel_;
  MessageId id_;
  uint64_t left_;
};

class Client : public OneServerClient {
 public:
  Client(uint64_t element_bytes, const Sizes& sizes)
      : OneServerClient(element_bytes), sizes_(sizes) {}

  Traffic traffic(size_t lookups) const final;

 protected:
  // Keeps a window of queries in flight. Both functions take the look-ups in order.
  void exchange(Channel& channel, ByteView keys, std::span<const uint64_t> first_slots,
                const std::function<void(uint64_t first_slot, Bytes& query)>& ask,
                const std::function<void(uint64_t first_slot, Incoming& reply)>& read) const;

 private:
  Sizes sizes_;
};

}  // namespace blindfetch::eval_keys
