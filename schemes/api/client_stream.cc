#include "schemes/api/client_stream.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/error.h"

namespace blindfetch {
namespace {

[[noreturn]] void refuse_reply(const char* how) {
  fail(ErrorKind::kVerification, "the server's reply is ", how, "; do not trust this server");
}

}  // namespace

ClientStream::ClientStream(Schedule schedule, QueryBatch& batch, size_t party, ByteStore& replies)
    : schedule_(std::move(schedule)),
      batch_(batch),
      party_(party),
      replies_(replies),
      progress_(std::in_place, schedule_.queries == 0 ? "downloading" : "fetching",
                schedule_.traffic().down) {
  choose_next_message();
}

ClientStream::~ClientStream() { wipe(buffer_.data(), buffer_.size()); }

ClientStream::State ClientStream::state() const {
  if (is_paused_) return State::kPaused;
  if (sending_) return State::kSending;
  return receiving_ ? State::kReceiving : State::kFinished;
}

void ClientStream::choose_next_message() {
  sending_.reset();
  receiving_.reset();
  offset_ = 0;
  buffer_.clear();
  if (schedule_.handshake && !std::exchange(has_sent_handshake_, true)) {
    sending_ = schedule_.handshake->request;
  } else if (schedule_.handshake) {
    receiving_ = schedule_.handshake->reply;
  } else if (setup_sent_ < schedule_.setup.size()) {
    sending_ = schedule_.setup[setup_sent_++];
  } else if (queries_sent_ < schedule_.queries &&
             queries_sent_ - replies_started_ < schedule_.window) {
    sending_ = schedule_.query(queries_sent_++).request;
  } else if (schedule_.preamble) {
    receiving_ = std::exchange(schedule_.preamble, std::nullopt);
  } else if (replies_started_ < schedule_.queries) {
    receiving_ = schedule_.query(replies_started_++).reply;
  } else {
    progress_.reset();
  }
}

v1::Frame ClientStream::next_frame() {
  if (!sending_ || is_paused_) throw std::logic_error("the stream has nothing to send");
  const Schedule::Sent message = *sending_;
  if (offset_ == 0) {
    buffer_.reserve(message.bytes);
    batch_.write(party_, message.id, buffer_);
    if (buffer_.size() != message.bytes) throw std::logic_error("a message is off its schedule");
  }
  FrameSlice slice(message.id, offset_, message.bytes);
  slice.frame.set_data(buffer_.data() + offset_, slice.bytes);
  offset_ += slice.bytes;
  traffic_.up += wire_bytes(slice.frame);
  if (slice.frame.last()) {
    wipe(buffer_.data(), buffer_.size());  // it may be a share
    choose_next_message();
  }
  return std::move(slice.frame);
}

void ClientStream::receive(const v1::Frame& frame) {
  if (!receiving_) refuse_reply("too long");
  const Schedule::Received message = *receiving_;
  const uint64_t bytes = wire_bytes(frame);
  traffic_.down += bytes;
  if (!continues(frame, frame.data().size(), message.id, offset_)) refuse_reply("out of order");
  const uint64_t left = message.bytes - offset_;
  if (frame.data().size() > left) refuse_reply("too long");
  if (frame.last() && frame.data().size() < left) refuse_reply("too short");
  accept(message, bytes_of(frame.data()));
  if (progress_) progress_->advance(bytes);
  if (!frame.last()) return;
  is_paused_ = std::exchange(schedule_.handshake, std::nullopt).has_value();
  choose_next_message();
}

// The parts are cut at the same places however the server has cut its frames.
void ClientStream::accept(const Schedule::Received& message, ByteView data) {
  while (!data.empty()) {
    const size_t size = std::min<uint64_t>(data.size(), message.part_bytes - buffer_.size());
    append(buffer_, data.first(size));
    data = data.subspan(size);
    offset_ += size;
    if (buffer_.size() < message.part_bytes && offset_ < message.bytes) return;
    batch_.read(party_, message.id, buffer_, replies_);
    if (schedule_.handshake) wipe(buffer_.data(), buffer_.size());  // it may hold seeds
    buffer_.clear();
  }
}

void ClientStream::end() const {
  if (state() != State::kFinished) refuse_reply("cut off");
}

}  // namespace blindfetch
