#include "schemes/rlwe/eval_keys/client.h"

namespace blindfetch::eval_keys {

constexpr MessageId kKeys{0, v1::KIND_KEYS};

Traffic Client::traffic(size_t lookups) const {
  Traffic total{sizes_.keys == 0 ? 0 : wire_bytes(kKeys, sizes_.keys), 0};
  for (uint32_t number = 0; number < lookups; ++number) {
    total += {wire_bytes({number, v1::KIND_QUERY}, sizes_.query),
              wire_bytes({number, v1::KIND_REPLY}, sizes_.reply)};
  }
  return total;
}

void Client::exchange(Channel& channel, ByteView keys, std::span<const uint64_t> first_slots,
                      const std::function<void(uint64_t, Bytes&)>& ask,
                      const std::function<void(uint64_t, Incoming&)>& read) const {
  if (!keys.empty()) channel.send(kKeys, keys);
  for (uint32_t sent = 0, answered = 0; answered < first_slots.size(); ++answered) {
    for (; sent < first_slots.size() && sent - answered < sizes_.window(); ++sent) {
      Bytes query;
      query.reserve(sizes_.query);
      ask(first_slots[sent], query);
      channel.send({sent, v1::KIND_QUERY}, query);
    }
    Incoming reply(channel, answered, sizes_.reply);
    read(first_slots[answered], reply);
  }
}

}  // namespace blindfetch::eval_keys
