#include "schemes/api/schedule.h"

namespace blindfetch {

Traffic Schedule::traffic() const {
  Traffic total;
  const auto add = [&](const RoundTrip& trip) {
    total += {wire_bytes(trip.request.id, trip.request.bytes),
              wire_bytes(trip.reply.id, trip.reply.bytes)};
  };
  if (handshake) add(*handshake);
  for (const Sent& message : setup) total.up += wire_bytes(message.id, message.bytes);
  if (preamble) total.down += wire_bytes(preamble->id, preamble->bytes);
  for (uint32_t number = 0; number < queries; ++number) add(query(number));
  return total;
}

}  // namespace blindfetch
