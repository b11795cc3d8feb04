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

// How a query carries its selection bits, and what that costs. Each dimension has a selection bit
// for each of its positions, and only the wanted one is set.
struct Packing {
  size_t ciphertexts;  // in one query
  size_t key_bytes;    // of a stream's evaluation keys, or zero
  // The deviation that independent errors in each selection would need, to give a sum as noisy as
  // the real ones give on the worst contents.
  double noise;
  // The server's work to unpack them, in polynomials scanned.
  double work;
};

// What sets `xpir` and `seal` apart.
struct Variant {
  std::string_view name;
  uint32_t revision;
  size_t most_dimensions;
  std::span<const rlwe::RlweParams> rlwe_params;  // the rings that it may use
  // Returns the packing of this many selection bits, which are those of all the dimensions.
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

// The parameters that an offer carries.
struct Shape {
  bool operator==(const Shape&) const = default;

  rlwe::RlweParams rlwe_params;
  uint64_t aggregation;              // the slots from the start of one element to the next
  std::vector<uint32_t> dimensions;  // the length of each, in the order of folding
  uint32_t plaintext_bits;           // of data in each coefficient
  rlwe::Precision precision;         // the bits that a reply keeps of each coefficient
};

// A shape, with the sizes and the noise that follow from it for one database. To fold a dimension
// is to multiply the elements along it by its selection bits and add them, which leaves one.
class Params {
 public:
  // Returns the cheapest parameters for a database. Throws kInput, with the reason, if there are
  // none.
  static Params choose(const Variant& variant, const v1::Manifest& manifest,
                       const SchemeOptions& options);

  // Reads the parameters of an offer. Throws kVerification unless they are well formed, secure, and
  // within both a client's limits and the bound on noise.
  static Params parse(const Variant& variant, const v1::Manifest& manifest,
                      std::string_view parameters);

  // Derives the sizes. Each number of the shape must be within the range that `parse` checks.
  Params(const Variant& variant, const v1::Manifest& manifest, Shape shape);

  // Returns the bytes that `parse` reads.
  std::string serialize() const;

  // Returns why a client or server would refuse these sizes, or an empty string.
  std::string size_fault() const;

  // Returns the fraction of the room for noise that a look-up needs, to fail under once in 2^40 on
  // the worst contents. Above 1, the parameters are refused.
  double noise_load() const;

  // These return the standard deviations of the noise from folding and from rounding a reply's
  // mask, as fractions of the modulus.
  double scan_noise() const;
  double mask_noise() const;

  const Shape& shape() const { return shape_; }
  const rlwe::RlweParams& rlwe_params() const { return shape_.rlwe_params; }
  const Packing& packing() const { return packing_; }

  // Returns the number of selection bits of all dimensions, which form one list.
  size_t selections() const { return selections_; }

  // These return the bytes from the start of one element to the next, the bytes in each, and the
  // bytes of data in one plaintext.
  uint64_t element_stride() const { return element_stride_; }
  uint64_t element_bytes() const { return element_bytes_; }
  size_t plaintext_bytes() const { return rlwe_params().degree / 8 * shape_.plaintext_bits; }

  // Returns the number of plaintexts in an element.
  uint64_t width() const { return divide_up(element_bytes_, plaintext_bytes()); }

  // Returns how many elements are left once `dimension` has been folded.
  uint64_t groups(size_t dimension) const;

  // Returns the bytes of one ciphertext in the compact form that a reply has.
  size_t ciphertext_bytes() const { return shape_.precision.bytes(rlwe_params().degree); }

  // Returns how many plaintexts one dimension's ciphertext is cut into for the next.
  size_t spread() const { return divide_up(ciphertext_bytes(), plaintext_bytes()); }

  // Returns how many ciphertexts folding `dimension` gives for each plaintext of an element.
  size_t ciphertexts(size_t dimension) const;

  // Returns the bytes of one query.
  size_t query_bytes() const { return packing_.ciphertexts * rlwe_params().chain().seeded_bytes(); }

  // Returns the bytes of the reply for this many plaintexts of an element.
  uint64_t reply_bytes(uint64_t width) const {
    return width * ciphertexts(shape_.dimensions.size() - 1) * ciphertext_bytes();
  }

  // Returns the bytes of each of a stream's messages.
  eval_keys::Sizes sizes() const {
    return {packing_.key_bytes, query_bytes(), reply_bytes(width())};
  }

  // Returns what SchemeClient::estimate does.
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
