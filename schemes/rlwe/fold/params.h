// The `fold` scheme's rings, its shape for one database, and its noise bound.
// docs/how-it-works/fold.md describes the scheme.
#pragma once

#include <string>

#include "crypto/rlwe/params.h"
#include "proto/manifest.h"
#include "schemes/api/cost_model.h"
#include "schemes/api/elements.h"
#include "schemes/rlwe/eval_keys/sizes.h"
#include "schemes/rlwe/fold/tree.h"

namespace blindfetch::fold {

inline constexpr std::string_view kName = "fold";
inline constexpr uint32_t kRevision = 1;

// It is 1 mod twice each degree, so a plaintext is `degree` values, which hold two bytes each.
inline constexpr uint32_t kPlainModulus = 65537;
inline constexpr size_t kValueBytes = 2;
// X -> X^5 brings each column the values of the next.
inline constexpr uint32_t kRotation = 5;

inline constexpr std::array<uint32_t, 2> kDegrees{8192, 16384};
inline constexpr uint32_t kSpecialPrime = 1073643521;
// A chain has the first few.
inline constexpr std::array<uint32_t, 13> kPrimes{
    1073479681, 1073184769, 1073053697, 1072857089, 1072496641, 1071513601, 1071415297,
    1071087617, 1070727169, 1070432257, 1069219841, 1068564481, 1068466177};

inline constexpr SchemeOption kDepthOption{.flag = "--depth",
                                           .help = "The levels that the tree is pruned to",
                                           .least = 0,
                                           .most = kMostDepth,
                                           .implies = kName};

// What a server chooses.
struct Shape {
  bool operator==(const Shape&) const = default;

  uint32_t degree;
  size_t primes;
  uint64_t aggregation;
  uint32_t period;
  size_t depth;  // at most; a short string has fewer levels
};

class Params {
 public:
  // The cheapest for a database. Fails with kInput, and the reason, where none will do.
  static Params choose(const v1::Manifest& manifest, const SchemeOptions& options);
  // A server's proposal. Fails with kVerification unless it is secure and has no fault.
  static Params parse(const v1::Manifest& manifest, std::string_view parameters);

  // The shape's numbers are each within their range.
  Params(const v1::Manifest& manifest, const Shape& shape);

  std::string serialize() const;

  // Whether the chain has a prime for each step that drops one, and the string fits its period.
  // The functions that follow `shape` need both.
  bool has_primes_to_drop() const { return shape_.primes > std::max<size_t>(shape_.depth, 1); }
  bool string_fits() const { return string_length() <= shape_.period; }

  const Shape& shape() const { return shape_; }
  const Tree& tree() const { return tree_; }
  size_t string_length() const { return tree_.length(shape_.depth); }

  // Why a client or server would not take these sizes, or empty.
  std::string size_fault() const;
  // A bound on the coefficients of a reply's phase times kPlainModulus, for the worst contents.
  double noise() const;
  // Its share of the room for it. Above 1, the parameters are refused.
  double noise_load() const;

  // A query's, and that of the ciphertexts at one level of the tree.
  rlwe::ModulusChain chain() const;
  rlwe::ModulusChain chain_at(size_t level) const;
  // The database is multiplied by the root's children, or by a root that has none.
  size_t top_level() const { return std::min<size_t>(shape_.depth, 1); }
  rlwe::ModulusChain top_chain() const { return chain_at(top_level()); }
  // A reply, rounded to a multiple of 1 / kPlainModulus, is the wanted row times this.
  uint32_t reply_scale() const;
  rlwe::Precision precision() const;

  uint64_t element_stride() const { return element_stride_; }
  uint64_t element_bytes() const { return element_bytes_; }
  // What one plaintext holds of each element, and the plaintexts of a row.
  size_t piece_bytes() const { return shape_.degree / shape_.period * kValueBytes; }
  uint64_t width() const { return divide_up(element_bytes_, piece_bytes()); }
  // Rows come in groups: the left child picks the group, and the right child the row within it.
  uint64_t group_rows() const;
  uint64_t groups() const { return divide_up(rows_, group_rows()); }

  // Either key may be absent.
  size_t rotation_key_bytes() const { return string_length() > 1 ? chain().key_bytes() : 0; }
  size_t square_key_bytes() const;
  size_t ciphertext_bytes() const { return precision().bytes(shape_.degree); }
  eval_keys::Sizes sizes() const;

  Estimate estimate(size_t lookups) const;

 private:
  uint64_t element_stride_;
  uint64_t element_bytes_;
  uint64_t rows_;
  Tree tree_;
  Shape shape_;
};

}  // namespace blindfetch::fold
