// How full a buffer is for the worst selector: the one that wants the fullest buckets.
#pragma once

#include <algorithm>
#include <vector>

namespace blindfetch::filter {

// Counts each bucket's chunks in a buffer. The server cannot tell which buckets are wanted, so it
// keeps the total of the fullest ones within what the buffer can give back.
class Fill {
 public:
  // At most `wanted` of the buckets are wanted, and the buffer gives back `most_chunks`.
  Fill(size_t buckets, size_t wanted, size_t most_chunks)
      : wanted_(wanted), most_chunks_(most_chunks), chunks_(buckets), longer_(most_chunks + 1) {}

  // Returns whether the buffer can take one more chunk of that bucket.
  bool has_room(size_t bucket) const { return fullest_ + rise(bucket) <= most_chunks_; }

  // Counts a chunk of a bucket, which must have room.
  void add(size_t bucket) {
    fullest_ += rise(bucket);
    ++longer_[chunks_[bucket]++];
  }

  // Starts an empty buffer.
  void clear() {
    std::ranges::fill(chunks_, 0);
    std::ranges::fill(longer_, 0);
    fullest_ = 0;
  }

 private:
  // One more chunk counts unless the wanted number of buckets are longer already.
  size_t rise(size_t bucket) const { return longer_[chunks_[bucket]] < wanted_ ? 1 : 0; }

  size_t wanted_;
  size_t most_chunks_;
  std::vector<size_t> chunks_;  // of each bucket
  std::vector<size_t> longer_;  // how many buckets have more than each number of chunks
  size_t fullest_ = 0;          // the chunks of the fullest `wanted_` buckets
};

}  // namespace blindfetch::filter
