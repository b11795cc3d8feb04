// The finite fields that secrets are shared over. A vector is its elements end to end, each
// little-endian, as on the wire. No branch or address depends on an element's value.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace blindfetch {

class Field {
 public:
  using Element = uint32_t;

  // GF(2^16) is GF(2^8)[y] / (y^2 + y + kTowerConstant), with y's coefficient in the high byte.
  static constexpr uint32_t kTowerConstant = 0x20;
  static constexpr uint32_t kPrime = (1U << 30U) - 35;

  static std::span<const Field> all();
  // Null if there is none.
  static const Field* named(std::string_view name);

  std::string_view name() const { return name_; }
  size_t element_bytes() const { return element_bytes_; }
  bool is_prime() const { return element_bytes_ == sizeof(uint32_t); }

  Element subtract(Element a, Element b) const;
  Element add(Element a, Element b) const { return subtract(a, subtract(0, b)); }
  Element multiply(Element a, Element b) const;
  Element inverse(Element a) const;

  // Reduced, whatever the bytes are.
  Element at(ByteView vector, size_t index) const;
  // to += factor * from. Only `from` may hold words that are not reduced.
  void multiply_add(ByteSpan to, ByteView from, Element factor) const;

  // The value at `x` of a polynomial of lower degree than there are `points`, which are distinct,
  // is the sum of its values there times these.
  std::vector<Element> lagrange(std::span<const Element> points, Element x) const;

 private:
  constexpr Field(std::string_view name, size_t element_bytes)
      : name_(name), element_bytes_(element_bytes) {}

  std::string_view name_;
  size_t element_bytes_;
};

}  // namespace blindfetch
