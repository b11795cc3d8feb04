#include "schemes/api/file_reply.h"

#include <algorithm>

#include "base/task_queue.h"

namespace blindfetch {
namespace {

TaskQueue& file_readers() {
  static TaskQueue readers(4);
  return readers;
}

}  // namespace

std::optional<SharedBytes> FileReply::poll_part(const Waker& wake) {
  if (!read_) {
    const size_t bytes = std::min<uint64_t>(kFrameBytes, size() - offset_);
    if (!claim_) claim_ = batcher_.queue().claim(bytes, Urgency::kSetup, 0);
    std::optional<Reservation> room = claim_->room.poll(wake);
    if (!room) return std::nullopt;
    claim_ = nullptr;
    const SharedBytes buffer = batcher_.pool().take(bytes);
    const SharedBytes part(
        buffer, std::make_shared<std::pair<Reservation, SharedBytes>>(std::move(*room), buffer),
        buffer.block());
    read_ = file_readers().run<SharedBytes>(
        [read = source_.read, offset = offset_, part](const auto& /*is_wanted*/) {
          read(offset, part);
          return part;
        });
    offset_ += bytes;
  }
  std::optional<SharedBytes> part = read_->poll(wake);
  if (part) read_ = nullptr;
  return part;
}

}  // namespace blindfetch
