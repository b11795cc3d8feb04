// What `xpir` and `seal` share: a database as a hypercube of plaintexts, folded one dimension at a
// time by encrypted selection bits. They differ in how those bits travel.
// docs/how-it-works/xpir-seal.md describes both.
#pragma once

#include <span>
#include <string>

#include "crypto/rlwe/params.h"
#include "proto/manifest.h"
#include "schemes/api/cost_model.h"
#include "schemes/api/elements.h"
#include "schemes/rlwe/eval_keys/sizes.h"

namespace blindfetch::hypercube {

// How a query carries its selection bits, and what that costs.
struct Packing {
  size_t ciphertexts;
  size_t key_bytes;
  // The deviation that independent errors in each selection would need, to give a sum as noisy as
  // the real ones give on the worst contents.
  double noise;
  // The server's work to unpack them, in polynomials scanned.
  double work;
};

struct Variant {
  std::string_view name;
  uint32_t revision;
  size_t most_dimensions;
  std::span<const rlwe::RlweParams> rlwe_params;
  Packing (*pack)(const rlwe::RlweParams& rlwe_params, size_t selections, size_t dimensions);
};

inline constexpr uint32_t kLeastPlaintextBits = 8;
// The finest mask leaves room for no more.
inline constexpr uint32_t kMostPlaintextBits = 21;

inline constexpr SchemeOption kPlaintextBitsOption{.flag = "--plaintext-bits",
                                                   .help = "Of data in each coefficient",
                                                   .least = kLeastPlaintextBits,
                                                   .most = kMostPlaintextBits};
inline constexpr std::array kOptions{&kDimensionsOption, &kAggregationOption,
                                     &kPlaintextBitsOption};

// What a server chooses.
struct Shape {
  bool operator==(const Shape&) const = default;

  rlwe::RlweParams rlwe_params;
  uint64_t aggregation;
  std::vector<uint32_t> dimensions;
  uint32_t plaintext_bits;
  rlwe::Precision precision;
};

class Params {
 public:
  // The cheapest for a database. Fails with kInput, and the reason, where none will do.
  static Params choose(const Variant& variant, const v1::Manifest& manifest,
                       const SchemeOptions& options);
  // A server's proposal. Fails with kVerification unless it is secure and has no fault.
  static Params parse(const Variant& variant, const v1::Manifest& manifest,
                      std::string_view parameters);

  // The shape's numbers are each within their range.
  Params(const Variant& variant, const v1::Manifest& manifest, Shape shape);

  std::string serialize() const;

  std::string size_fault() const;
  // The share of the room for noise that a look-up needs, to fail under once in 2^40 on the worst
  // contents. Above 1, the parameters are refused.
  double noise_load() const;
  // The bound's two deviations, as fractions of the modulus.
  double scan_noise() const;
  double mask_noise() const;

  const Shape& shape() const { return shape_; }
  const rlwe::RlweParams& rlwe_params() const { return shape_.rlwe_params; }
  const Packing& packing() const { return packing_; }
  // The selection bits of all dimensions, which form one list.
  size_t selections() const { return selections_; }

  uint64_t element_stride() const { return element_stride_; }
  uint64_t element_bytes() const { return element_bytes_; }
  size_t plaintext_bytes() const { return rlwe_params().degree / 8 * shape_.plaintext_bits; }
  // The plaintexts in an element.
  uint64_t width() const { return divide_up(element_bytes_, plaintext_bytes()); }
  // The elements that are left once `dimension` has been folded.
  uint64_t groups(size_t dimension) const;

  size_t ciphertext_bytes() const { return shape_.precision.bytes(rlwe_params().degree); }
  // The plaintexts that one dimension's ciphertext becomes for the next.
  size_t spread() const { return divide_up(ciphertext_bytes(), plaintext_bytes()); }
  // The ciphertexts that folding `dimension` gives for each plaintext of an element.
  size_t ciphertexts(size_t dimension) const;

  size_t query_bytes() const { return packing_.ciphertexts * rlwe_params().chain().seeded_bytes(); }
  // For this many plaintexts of an element.
  uint64_t reply_bytes(uint64_t width) const {
    return width * ciphertexts(shape_.dimensions.size() - 1) * ciphertext_bytes();
  }
  eval_keys::Sizes sizes() const {
    return {packing_.key_bytes, query_bytes(), reply_bytes(width())};
  }

  Estimate estimate(size_t lookups) const;

 private:
  Shape shape_;
  uint64_t elements_;
  uint64_t element_stride_;
  uint64_t element_bytes_;
  size_t selections_;
  Packing packing_;
};

}  // namespace blindfetch::hypercube
