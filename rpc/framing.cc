#include "rpc/framing.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <random>

#include "base/bytes.h"

namespace blindfetch {
namespace {

// A tag of one byte, a length, and the bytes.
uint64_t field_bytes(uint64_t size) {
  return 1 + google::protobuf::io::CodedOutputStream::VarintSize64(size) + size;
}

}  // namespace

FrameSlice::FrameSlice(MessageId id, uint64_t offset, uint64_t message_bytes)
    : bytes(std::min<uint64_t>(kFrameBytes, message_bytes - offset)) {
  frame.set_query(id.query);
  frame.set_kind(id.kind);
  frame.set_offset(offset);
  frame.set_last(offset + bytes == message_bytes);
}

bool continues(const v1::Frame& frame, size_t data_bytes, MessageId id, uint64_t offset) {
  return id_of(frame) == id && frame.offset() == offset && data_bytes <= kFrameBytes &&
         (frame.last() || data_bytes > 0);
}

std::string probe_padding(size_t size) {
  std::string padding(round_up(size, sizeof(uint64_t)), 0);
  std::mt19937_64 random(size);
  for (size_t at = 0; at < padding.size(); at += sizeof(uint64_t)) {
    store_le<uint64_t>(&writable_bytes_of(padding)[at], random());
  }
  padding.resize(size);
  return padding;
}

uint64_t wire_bytes(const google::protobuf::Message& content) {
  return kGrpcPrefix + field_bytes(content.ByteSizeLong());
}

uint64_t wire_bytes(MessageId id, uint64_t message_bytes) {
  uint64_t total = 0;
  uint64_t offset = 0;
  do {
    const FrameSlice slice(id, offset, message_bytes);
    const uint64_t data = slice.bytes == 0 ? 0 : field_bytes(slice.bytes);
    total += kGrpcPrefix + field_bytes(slice.frame.ByteSizeLong() + data);
    offset += slice.bytes;
  } while (offset < message_bytes);
  return total;
}

}  // namespace blindfetch
