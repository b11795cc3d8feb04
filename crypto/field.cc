#include "crypto/field.h"

#include <algorithm>
#include <array>

#include "kernels/gf256.h"
#include "kernels/modular.h"

namespace blindfetch {
namespace {

uint32_t reduced(uint64_t value) {
  static const Divisor kDivisor = Divisor::of(Field::kPrime);
  return static_cast<uint32_t>(kDivisor.remainder(value));
}

// A product is linear over GF(2): the XOR of the factor's multiples for the bits that are set.
template <class Item>
void multiply_add_binary(const Field& field, ByteSpan to, ByteView from, uint32_t factor) {
  std::array<Item, 8 * sizeof(Item)> multiples{};
  for (size_t bit = 0; bit < multiples.size(); ++bit) {
    multiples[bit] = static_cast<Item>(field.multiply(factor, 1U << bit));
  }
  for (size_t at = 0; at < to.size(); at += sizeof(Item)) {
    const auto value = load_le<Item>(&from[at]);
    auto sum = load_le<Item>(&to[at]);
    for (size_t bit = 0; bit < multiples.size(); ++bit) {
      sum ^= static_cast<Item>(multiples[bit] & (0U - ((uint32_t{value} >> bit) & 1U)));
    }
    store_le(&to[at], sum);
  }
}

}  // namespace

std::span<const Field> Field::all() {
  static constexpr std::array kAll{Field("gf256", 1), Field("gf65536", 2), Field("prime", 4)};
  return kAll;
}

const Field* Field::named(std::string_view name) {
  const auto found = std::ranges::find(all(), name, &Field::name);
  return found == all().end() ? nullptr : &*found;
}

Field::Element Field::subtract(Element a, Element b) const {
  return is_prime() ? reduce_once(a + kPrime - b, kPrime) : a ^ b;
}

// GF(2^8) lies within GF(2^16) as the elements with no high byte.
Field::Element Field::multiply(Element a, Element b) const {
  if (is_prime()) return reduced(uint64_t{a} * b);
  const uint32_t low = gf256::multiply(a & 0xFFU, b & 0xFFU);
  if (element_bytes_ == 1) return low;
  const uint32_t high = gf256::multiply(a >> 8U, b >> 8U);
  const uint32_t all = gf256::multiply((a ^ (a >> 8U)) & 0xFFU, (b ^ (b >> 8U)) & 0xFFU);
  return (low ^ gf256::multiply(high, kTowerConstant)) | ((all ^ low) << 8U);
}

Field::Element Field::inverse(Element a) const {
  const uint32_t order = is_prime() ? kPrime : 1U << (8 * element_bytes_);
  Element power = 1;
  for (uint32_t exponent = order - 2; exponent > 0; exponent /= 2, a = multiply(a, a)) {
    if (exponent % 2 == 1) power = multiply(power, a);
  }
  return power;
}

Field::Element Field::at(ByteView vector, size_t index) const {
  Element value = 0;
  std::memcpy(&value, &vector[index * element_bytes_], element_bytes_);
  return reduced(value);
}

void Field::multiply_add(ByteSpan to, ByteView from, Element factor) const {
  if (element_bytes_ == 1) {
    multiply_add_binary<uint8_t>(*this, to, from, factor);
  } else if (element_bytes_ == 2) {
    multiply_add_binary<uint16_t>(*this, to, from, factor);
  } else {
    const auto quotient = static_cast<uint32_t>((uint64_t{factor} << 32U) / kPrime);
    for (size_t at = 0; at < to.size(); at += sizeof(uint32_t)) {
      const uint32_t product = multiply_mod(load_le<uint32_t>(&from[at]), factor, quotient, kPrime);
      store_le(&to[at], reduce_once(load_le<uint32_t>(&to[at]) + product, kPrime));
    }
  }
}

std::vector<Field::Element> Field::lagrange(std::span<const Element> points, Element x) const {
  std::vector<Element> weights;
  weights.reserve(points.size());
  for (const Element point : points) {
    Element above = 1;
    Element below = 1;
    for (const Element other : points) {
      if (other == point) continue;
      above = multiply(above, subtract(x, other));
      below = multiply(below, subtract(point, other));
    }
    weights.push_back(multiply(above, inverse(below)));
  }
  return weights;
}

}  // namespace blindfetch
