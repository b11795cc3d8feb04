#include "schemes/api/channel.h"

#include <algorithm>

#include "base/error.h"

namespace blindfetch {
namespace {

[[noreturn]] void broken(const char* how) {
  fail(ErrorKind::kVerification, "the server's reply is ", how, "; do not trust this server");
}

}  // namespace

void Channel::send(MessageId id, ByteView message) {
  size_t offset = 0;
  do {
    FrameSlice slice(id, offset, message.size());
    slice.frame.set_data(message.data() + offset, slice.bytes);
    offset += slice.bytes;
    traffic_.up += wire_bytes(slice.frame);
    transport_.write(std::move(slice.frame));
  } while (offset < message.size());
}

void Channel::receive(MessageId id, ByteSpan part, bool last) {
  while (!part.empty() || (last && !frame_.last())) {
    if (used_ == frame_.data().size()) {
      if (frame_.last()) broken("too short");
      read_frame(id);
    } else if (part.empty()) {
      broken("too long");
    }
    const size_t size = std::min(part.size(), frame_.data().size() - used_);
    std::copy_n(frame_.data().data() + used_, size, part.begin());
    used_ += size;
    part = part.subspan(size);
  }
  if (!last) return;
  if (used_ < frame_.data().size()) broken("too long");
  frame_.Clear();
  used_ = 0;
  offset_ = 0;
}

void Channel::receive(MessageId id, uint64_t bytes, Spool& to, Progress& progress) {
  for (Bytes part; bytes > 0; bytes -= part.size()) {
    part.resize(std::min<uint64_t>(bytes, kFrameBytes));
    receive(id, part, part.size() == bytes);
    to.append(part);
    progress.advance(part.size());
  }
}

void Channel::read_frame(MessageId id) {
  std::optional<v1::Frame> frame = transport_.read();
  if (!frame) broken("cut off");
  traffic_.down += wire_bytes(*frame);
  if (!continues(*frame, id, offset_)) broken("out of order");
  frame_ = std::move(*frame);
  used_ = 0;
  offset_ += frame_.data().size();
}

void Channel::close() {
  transport_.end_writes();
  if (transport_.read()) broken("too long");
}

}  // namespace blindfetch
