#include "schemes/api/server_stream.h"

#include <algorithm>
#include <utility>

namespace blindfetch {

std::optional<SharedFrame> Outgoing::poll_frame(const Waker& wake) {
  FrameSlice slice(id_, offset_, reply_->size());
  while (frame_.bytes < slice.bytes) {
    if (rest_.empty()) {
      std::optional<SharedBytes> part = reply_->poll_part(wake);
      if (!part) return std::nullopt;
      rest_ = std::move(*part);
    }
    const size_t size = std::min(slice.bytes - frame_.bytes, rest_.size());
    frame_.data.push_back(rest_.slice(0, size));
    frame_.bytes += size;
    rest_ = size < rest_.size() ? rest_.slice(size, rest_.size() - size) : SharedBytes();
  }
  offset_ += slice.bytes;
  frame_.header = std::move(slice.frame);
  return std::exchange(frame_, {});
}

v1::Frame Outgoing::next_frame() {
  return block_on([&](const Waker& wake) { return poll_frame(wake); }).joined();
}

std::optional<Outgoing> ServerStream::start() {
  std::unique_ptr<Reply> preamble = session_->preamble();
  if (!preamble) return std::nullopt;
  return Outgoing({0, v1::KIND_PREAMBLE}, std::move(preamble));
}

void ServerStream::check(const FrameView& frame, const Incoming& incoming) const {
  if (!continues(frame.header, frame.bytes, incoming.id, incoming.bytes)) {
    fail(ErrorKind::kInput, "malformed query: a frame is empty, over 1 MiB or out of order");
  }
  const size_t largest = session_->largest_message(incoming.id.kind);
  if (largest == 0) {
    fail(ErrorKind::kInput, "malformed query: this scheme takes no message of kind ",
         incoming.id.kind);
  }
  if (frame.bytes > largest - incoming.bytes) {
    fail(ErrorKind::kInput, "oversized query: a message may have at most ", largest, " bytes");
  }
}

// A message gets all its room at once, and blocks get that of the keys that follow them, so that
// streams never wait for each other's. A message must have half a frame first, or a few bytes could
// take up the whole queue.
bool ServerStream::poll_room(const FrameView& frame, Urgency urgency, uint64_t unread_bytes,
                             const Waker& wake) {
  if (!incoming_) incoming_ = std::make_unique<Incoming>(Incoming{id_of(frame.header)});
  Incoming& incoming = *incoming_;
  check(frame, incoming);
  if (incoming.room) return true;
  const size_t received = incoming.bytes + frame.bytes;
  if (!frame.header.last() && received < kFrameBytes / 2) {
    incoming.start_counted = {};
    incoming.start_counted = batcher_.queue().hold_waiting(received);
    return true;
  }
  const v1::Kind kind = incoming.id.kind;
  const size_t size = frame.header.last() ? received : session_->largest_message(kind);
  if (kind == v1::KIND_KEYS || kind == v1::KIND_BLOCKS) urgency = Urgency::kSetup;
  if (kind == v1::KIND_KEYS && !setup_room_.empty()) {
    incoming.room.emplace();  // the blocks took it
  } else {
    if (!incoming.claim || urgency < incoming.claim->urgency) {
      const uint64_t keys = kind == v1::KIND_BLOCKS ? session_->largest_message(v1::KIND_KEYS) : 0;
      const bool more_may_follow =
          urgency != Urgency::kQuery || !frame.header.last() || incoming.id.query > 0;
      incoming.claim = nullptr;
      incoming.claim =
          batcher_.queue().claim(size + session_->answer_bytes(kind, size) + keys, urgency,
                                 frame.bytes + (more_may_follow ? unread_bytes : 0));
    }
    incoming.room = incoming.claim->room.poll(wake);
  }
  if (!incoming.room) return false;
  incoming.claim = nullptr;
  incoming.buffer = batcher_.pool().take(size, secrecy_);
  std::ranges::copy(std::exchange(incoming.start, {}), incoming.buffer.begin());
  incoming.start_counted = {};
  return true;
}

std::optional<Outgoing> ServerStream::take(const FrameView& frame) {
  for (const ByteView piece : frame.data) {
    if (incoming_->room) {
      std::copy_n(piece.data(), piece.size(), incoming_->buffer.begin() + incoming_->bytes);
    } else {
      incoming_->start.insert(incoming_->start.end(), piece.begin(), piece.end());
    }
    incoming_->bytes += piece.size();
  }
  if (!frame.header.last()) return std::nullopt;
  const std::unique_ptr<Incoming> whole = std::move(incoming_);
  const auto [query, kind] = whole->id;
  Reservation room = whole->room.value_or(Reservation());
  std::unique_ptr<Reply> reply =
      session_->accept(kind, {whole->buffer.slice(0, whole->bytes), flow_});
  if (!reply) {
    setup_room_.push_back(std::move(room));
    return std::nullopt;
  }
  return Outgoing({query, kind == v1::KIND_QUERY ? v1::KIND_REPLY : kind}, std::move(reply),
                  std::move(room));
}

std::optional<Outgoing> ServerStream::receive(const FrameView& frame) {
  poll_until([&](const Waker& wake) { return poll_room(frame, Urgency::kQuery, 0, wake); }, {});
  return take(frame);
}

void ServerStream::end() const {
  if (incoming_) fail(ErrorKind::kInput, "malformed query: the stream ended within a message");
}

}  // namespace blindfetch
