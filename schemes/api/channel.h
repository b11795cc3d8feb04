// The client's end of one party's stream, in whole messages.
#pragma once

#include <chrono>
#include <optional>
#include <utility>

#include "base/bytes.h"
#include "base/progress.h"
#include "base/spool.h"
#include "rpc/framing.h"

namespace blindfetch {

// One open Fetch stream. A refusal or a broken connection is an exception from any call.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual void write(v1::Frame frame) = 0;
  // Nothing more will be written.
  virtual void end_writes() = 0;
  // Empty once the server has closed the stream in good order.
  virtual std::optional<v1::Frame> read() = 0;
  // From now on, the server may stay silent for this much longer.
  virtual void allow_silence(std::chrono::seconds /*more*/) {}
};

class Channel {
 public:
  explicit Channel(Transport& transport) : transport_(transport) {}

  void send(MessageId id, ByteView message);

  // Fills `part` with the next bytes of a message, which must end there if and only if `last`. So
  // the caller fixes every size, and a long reply is taken a part at a time.
  void receive(MessageId id, ByteSpan part, bool last = true);

  // A whole message of this size, a frame at a time.
  void receive(MessageId id, uint64_t bytes, Spool& to, Progress& progress);

  void allow_silence(std::chrono::seconds more) { transport_.allow_silence(more); }

  // Ends the stream, and checks that the server has nothing more to say.
  void close();

  // Since the last call.
  Traffic take_traffic() { return std::exchange(traffic_, {}); }

 private:
  void read_frame(MessageId id);

  Transport& transport_;
  Traffic traffic_;
  v1::Frame frame_;
  size_t used_ = 0;      // of frame_
  uint64_t offset_ = 0;  // of the next frame
};

}  // namespace blindfetch
