#include "schemes/api/file_reply.h"

#include <algorithm>

#include "base/task_queue.h"

namespace blindfetch {
namespace {

// A stream takes about this much by being open, and a small catalog should not wait for downloads.
constexpr size_t kUncountedBytes = 16 * kKiB;
constexpr std::chrono::seconds kLongestWaitForRoom(10);

TaskQueue& file_readers() {
  static TaskQueue readers(4);
  return readers;
}

}  // namespace

std::optional<Reservation> FileReply::poll_room(size_t bytes, const Waker& wake) {
  if (bytes <= kUncountedBytes) return Reservation();
  const auto now = std::chrono::steady_clock::now();
  if (!claim_) {
    claim_ = batcher_.queue().claim(bytes, Urgency::kReadAhead, 0);
    claimed_ = now;
  }
  std::optional<Reservation> room = claim_->room.poll(wake);
  if (room) claim_ = nullptr;
  if (!room && now - claimed_ > kLongestWaitForRoom) throw QueueFull();
  return room;
}

std::optional<SharedBytes> FileReply::poll_part(const Waker& wake) {
  if (!read_) {
    const size_t bytes = std::min<uint64_t>(kFrameBytes, size() - offset_);
    std::optional<Reservation> room = poll_room(bytes, wake);
    if (!room) return std::nullopt;
    const SharedBytes buffer = batcher_.pool().take(bytes);
    const SharedBytes part(
        buffer, std::make_shared<std::pair<Reservation, SharedBytes>>(std::move(*room), buffer),
        buffer.block());
    read_ = file_readers().run<SharedBytes>(
        [read = source_.read, offset = offset_, part](const auto& /*is_wanted*/) {
          read(offset, part);
          return SharedBytes(part);
        });
    offset_ += bytes;
  }
  std::optional<SharedBytes> part = read_->poll(wake);
  if (part) read_ = nullptr;
  return part;
}

}  // namespace blindfetch
