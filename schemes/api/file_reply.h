// A reply that is read from a database's file.
#pragma once

#include "base/byte_source.h"
#include "schemes/api/scheme_server.h"

namespace blindfetch {

// Reads a frame's worth at a time, as the network takes it, on a few threads that all such replies
// share. Each part waits for room in the batcher's queue, and holds it until it has been sent. If
// it has waited for 10 s when it is polled, that throws QueueFull.
class FileReply final : public Reply {
 public:
  // `source` must own what it reads, since a read may outlast the reply.
  FileReply(const Batcher& batcher, ByteSource source)
      : batcher_(batcher), source_(std::move(source)) {}

  uint64_t size() const override { return source_.size; }
  std::optional<SharedBytes> poll_part(const Waker& wake) override;

 private:
  std::optional<Reservation> poll_room(size_t bytes, const Waker& wake);

  const Batcher& batcher_;
  ByteSource source_;
  uint64_t offset_ = 0;
  std::shared_ptr<QueueLimit::Claim> claim_;
  std::chrono::steady_clock::time_point claimed_;
  std::shared_ptr<AsyncResult<SharedBytes>> read_;
};

}  // namespace blindfetch
