// The finite fields that secrets are shared over. A vector is its elements end to end, each
// little-endian, as on the wire. No branch or address depends on an element's value.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace blindfetch {

// The arithmetic of one field: GF(2^8), GF(2^16), or the integers mod kPrime.
class Field {
 public:
  using Element = uint32_t;

  // GF(2^16) is GF(2^8)[y] / (y^2 + y + kTowerConstant), with y's coefficient in the high byte.
  static constexpr uint32_t kTowerConstant = 0x20;
  static constexpr uint32_t kPrime = (1U << 30U) - 35;

  // Returns the three fields.
  static std::span<const Field> all();

  // Returns the field called "gf256", "gf65536" or "prime", or null for any other name.
  static const Field* named(std::string_view name);

  // These return the field's name, the size of an element, and whether it is the prime field.
  std::string_view name() const { return name_; }
  size_t element_bytes() const { return element_bytes_; }
  bool is_prime() const { return element_bytes_ == sizeof(uint32_t); }

  // These are the field's operations, on reduced elements. The inverse of zero is zero.
  Element subtract(Element a, Element b) const;
  Element add(Element a, Element b) const { return subtract(a, subtract(0, b)); }
  Element multiply(Element a, Element b) const;
  Element inverse(Element a) const;

  // Returns the element at `index` of a vector, reduced whatever the bytes are.
  Element at(ByteView vector, size_t index) const;

  // Computes to += factor * from, on vectors of one length. Only `from` may hold words that are not
  // reduced.
  void multiply_add(ByteSpan to, ByteView from, Element factor) const;

  // Returns the Lagrange weights at `x` of `points`, which must be distinct. A polynomial whose
  // degree is below their number has at `x` the sum of its values at the points times the weights.
  std::vector<Element> lagrange(std::span<const Element> points, Element x) const;

 private:
  constexpr Field(std::string_view name, size_t element_bytes)
      : name_(name), element_bytes_(element_bytes) {}

  std::string_view name_;
  size_t element_bytes_;
};

}  // namespace blindfetch
