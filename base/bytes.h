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

// The bytes of a contiguous container.
template <class Container>
ByteView bytes_of(const Container& items) {
  return {reinterpret_cast<const uint8_t*>(std::data(items)),
          std::size(items) * sizeof(*std::data(items))};
}

template <class Container>
ByteSpan writable_bytes_of(Container& items) {
  return {reinterpret_cast<uint8_t*>(std::data(items)),
          std::size(items) * sizeof(*std::data(items))};
}

inline std::string_view text_of(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <class Integer>
Integer load_le(const uint8_t* from) {
  Integer value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class Integer>
void store_le(uint8_t* to, Integer value) {
  std::memcpy(to, &value, sizeof value);
}

template <class Integer>
void append_le(Bytes& to, Integer value) {
  to.resize(to.size() + sizeof value);
  store_le(to.data() + to.size() - sizeof value, value);
}

inline void append(Bytes& to, ByteView from) { to.insert(to.end(), from.begin(), from.end()); }

// Zeroes a secret, even where nothing will read it again.
inline void wipe(void* memory, size_t bytes) {
  if (bytes > 0) explicit_bzero(memory, bytes);
}

// `from` is at least as long.
inline void xor_into(ByteSpan to, ByteView from) {
  for (size_t i = 0; i < to.size(); ++i) to[i] ^= from[i];
}

}  // namespace blindfetch
