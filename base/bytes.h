// Byte strings and the little-endian integers of the file and wire formats.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

namespace blindfetch {

static_assert(std::endian::native == std::endian::little, "the formats are little-endian");

using Bytes = std::vector<uint8_t>;
using ByteView = std::span<const uint8_t>;
using ByteSpan = std::span<uint8_t>;

// Returns a read-only view of the bytes of a contiguous container.
template <class Container>
ByteView bytes_of(const Container& items) {
  return {reinterpret_cast<const uint8_t*>(std::data(items)),
          std::size(items) * sizeof(*std::data(items))};
}

// Returns a writable view of the bytes of a contiguous container.
template <class Container>
ByteSpan writable_bytes_of(Container& items) {
  return {reinterpret_cast<uint8_t*>(std::data(items)),
          std::size(items) * sizeof(*std::data(items))};
}

// Returns a view of the same bytes as characters. It checks no encoding.
inline std::string_view text_of(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Returns the little-endian integer at `from`, which need not be aligned.
template <class Integer>
Integer load_le(const uint8_t* from) {
  Integer value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// Writes a little-endian integer at `to`, which need not be aligned.
template <class Integer>
void store_le(uint8_t* to, Integer value) {
  std::memcpy(to, &value, sizeof value);
}

// Appends a little-endian integer to `to`.
template <class Integer>
void append_le(Bytes& to, Integer value) {
  to.resize(to.size() + sizeof value);
  store_le(to.data() + to.size() - sizeof value, value);
}

// Appends the bytes of `from` to `to`.
inline void append(Bytes& to, ByteView from) { to.insert(to.end(), from.begin(), from.end()); }

// Zeroes a secret, even where nothing will read it again.
inline void wipe(void* memory, size_t bytes) {
  if (bytes > 0) explicit_bzero(memory, bytes);
}

// XORs `from`, which must be at least as long as `to`, into `to`.
inline void xor_into(ByteSpan to, ByteView from) {
  for (size_t i = 0; i < to.size(); ++i) to[i] ^= from[i];
}

}  // namespace blindfetch
