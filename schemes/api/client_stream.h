// The client's end of one stream with one party. It does no I/O: frames are taken from it and given
// to it. ServerStream is the other end.
#pragma once

#include <optional>

#include "base/progress.h"
#include "schemes/api/scheme_client.h"

namespace blindfetch {

// Follows a Schedule. It cuts the batch's messages into frames, checks the server's frames against
// the schedule, and hands their contents to the batch.
class ClientStream {
 public:
  enum class State : uint8_t {
    kSending,    // call `next_frame`
    kReceiving,  // call `receive`
    kPaused,     // the handshake is over; call `resume` once every party's is
    kFinished,
  };

  // Starts the stream with the party numbered `party`. `batch` and `replies` must outlive it. What
  // the batch keeps of the server's messages is appended to `replies`.
  ClientStream(Schedule schedule, QueryBatch& batch, size_t party, ByteStore& replies);
  ClientStream(const ClientStream&) = delete;
  ClientStream& operator=(const ClientStream&) = delete;
  ~ClientStream();

  // Returns which call comes next.
  State state() const;

  // Returns the next frame to send. A message is made when its first frame is taken.
  v1::Frame next_frame();

  // Takes the server's next frame. Throws kVerification if it is not the one in the schedule.
  void receive(const v1::Frame& frame);

  // Takes the end of the server's frames. Throws kVerification unless the stream is finished.
  void end() const;

  // Leaves the state kPaused.
  void resume() { is_paused_ = false; }

  // Returns the bytes of the frames that have been sent and received so far.
  Traffic traffic() const { return traffic_; }

 private:
  void choose_next_message();
  void accept(const Schedule::Received& message, ByteView data);

  Schedule schedule_;  // its handshake and preamble are removed as they are done
  QueryBatch& batch_;
  size_t party_;
  ByteStore& replies_;

  // The message in progress, if any, and how many of its bytes have been sent or received.
  std::optional<Schedule::Sent> sending_;
  std::optional<Schedule::Received> receiving_;
  uint64_t offset_ = 0;
  Bytes buffer_;  // all of a message being sent, or the current part of one being received

  bool has_sent_handshake_ = false;
  bool is_paused_ = false;
  size_t setup_sent_ = 0;
  uint32_t queries_sent_ = 0;
  uint32_t replies_started_ = 0;
  Traffic traffic_;
  std::optional<Progress> progress_;  // until it is finished
};

}  // namespace blindfetch
