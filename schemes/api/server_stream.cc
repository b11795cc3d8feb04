#include "schemes/api/server_stream.h"

#include <algorithm>
#include <utility>

namespace blindfetch {

v1::Frame Outgoing::next_frame() {
  FrameSlice slice(id_, offset_, reply_->size());
  std::string& data = *slice.frame.mutable_data();
  data.reserve(slice.bytes);
  while (data.size() < slice.bytes) {
    if (used_ == part_.size()) {
      part_ = reply_->next_part();
      used_ = 0;
    }
    const size_t size = std::min(slice.bytes - data.size(), part_.size() - used_);
    data += text_of(part_).substr(used_, size);
    used_ += size;
  }
  offset_ += slice.bytes;
  return std::move(slice.frame);
}

std::optional<Outgoing> ServerStream::start() {
  std::unique_ptr<Reply> preamble = session_->preamble();
  if (!preamble) return std::nullopt;
  return Outgoing({0, v1::KIND_PREAMBLE}, std::move(preamble));
}

std::optional<Outgoing> ServerStream::receive(const v1::Frame& frame) {
  const MessageId id = current_.value_or(id_of(frame));
  if (!continues(frame, id, message_.size())) {
    fail(ErrorKind::kInput, "malformed query: a frame is empty, over 1 MiB or out of order");
  }
  const size_t largest = session_->largest_message(id.kind);
  if (largest == 0) {
    fail(ErrorKind::kInput, "malformed query: this scheme takes no message of kind ", id.kind);
  }
  if (frame.data().size() > largest - message_.size()) {
    fail(ErrorKind::kInput, "oversized query: a message may have at most ", largest, " bytes");
  }
  message_charge_ = nullptr;
  if (!frame.last() || id.kind == v1::KIND_KEYS) {
    message_charge_ = batcher_.admit({}, nullptr, message_.size() + frame.data().size());
  }
  if (!frame.last()) message_.reserve(largest);
  append(message_, bytes_of(frame.data()));
  current_ = id;
  if (!frame.last()) return std::nullopt;
  current_.reset();
  std::unique_ptr<Reply> reply = session_->accept(id.kind, std::exchange(message_, {}));
  if (id.kind == v1::KIND_KEYS) keys_charge_ = std::move(message_charge_);
  if (!reply) return std::nullopt;
  return Outgoing({id.query, id.kind == v1::KIND_QUERY ? v1::KIND_REPLY : id.kind},
                  std::move(reply));
}

void ServerStream::end() const {
  if (current_) fail(ErrorKind::kInput, "malformed query: the stream ended within a message");
}

}  // namespace blindfetch
