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

// The plaintext modulus is 1 mod twice each degree, so a plaintext is `degree` values, which hold
// two bytes each.
inline constexpr uint32_t kPlainModulus = 65537;
inline constexpr size_t kValueBytes = 2;
// X -> X^5 brings each column the values of the next.
inline constexpr uint32_t kRotation = 5;

inline constexpr std::array<uint32_t, 2> kDegrees{8192, 16384};
inline constexpr uint32_t kSpecialPrime = 1073643521;
// A modulus chain is a prefix of these.
inline constexpr std::array<uint32_t, 13> kPrimes{
    1073479681, 1073184769, 1073053697, 1072857089, 1072496641, 1071513601, 1071415297,
    1071087617, 1070727169, 1070432257, 1069219841, 1068564481, 1068466177};

inline constexpr SchemeOption kDepthOption{.flag = "--depth",
                                           .help = "The levels that the tree is pruned to",
                                           .least = 0,
                                           .most = kMostDepth,
                                           .implies = kName};

// The parameters that an offer carries.
struct Shape {
  bool operator==(const Shape&) const = default;

  uint32_t degree;
  size_t primes;         // how many a query's modulus has
  uint64_t aggregation;  // the slots from the start of one element to the next
  uint32_t period;       // the elements in a row, and the columns of a plaintext
  size_t depth;          // of the tree, at most; a short string has fewer levels
};

// A shape, with the sizes and the noise that follow from it for one database. The elements are in
// rows of `period`, and a query encrypts the folded string (see tree.h) that selects one row.
class Params {
 public:
  // Returns the cheapest parameters for a database. Throws kInput, with the reason, if there are
  // none.
  static Params choose(const v1::Manifest& manifest, const SchemeOptions& options);

  // Reads the parameters of an offer. Throws kVerification unless they are well formed, secure, and
  // within both a client's limits and the bound on noise.
  static Params parse(const v1::Manifest& manifest, std::string_view parameters);

  // Derives the sizes. Each number of the shape must be within the range that `parse` checks.
  Params(const v1::Manifest& manifest, const Shape& shape);

  // Returns the bytes that `parse` reads.
  std::string serialize() const;

  // These return whether the chain has a prime for each step that drops one, and whether the folded
  // string fits in a period. The functions from `size_fault` on need both to hold.
  bool has_primes_to_drop() const { return shape_.primes > std::max<size_t>(shape_.depth, 1); }
  bool string_fits() const { return string_length() <= shape_.period; }

  const Shape& shape() const { return shape_; }
  const Tree& tree() const { return tree_; }

  // Returns the bits in the folded string.
  size_t string_length() const { return tree_.length(shape_.depth); }

  // Returns why a client or server would refuse these sizes, or an empty string.
  std::string size_fault() const;

  // Returns a bound on the coefficients of a reply's phase times kPlainModulus, for the worst
  // contents.
  double noise() const;

  // Returns that noise as a fraction of the most that decodes. Above 1, the parameters are refused.
  double noise_load() const;

  // These return the modulus of a query, and that of the ciphertexts at one level of the tree.
  rlwe::ModulusChain chain() const;
  rlwe::ModulusChain chain_at(size_t level) const;

  // These return the level whose ciphertexts multiply the database, and its modulus. It is that of
  // the root's children, or of a root that has none.
  size_t top_level() const { return std::min<size_t>(shape_.depth, 1); }
  rlwe::ModulusChain top_chain() const { return chain_at(top_level()); }

  // Returns the factor that a client must divide out: a reply, rounded to a multiple of 1 /
  // kPlainModulus, is the wanted row times this.
  uint32_t reply_scale() const;

  // Returns the bits that a reply keeps of each coefficient.
  rlwe::Precision precision() const;

  // These return the bytes from the start of one element to the next, and the bytes in each.
  uint64_t element_stride() const { return element_stride_; }
  uint64_t element_bytes() const { return element_bytes_; }

  // These return the bytes that one plaintext holds of each element, and the plaintexts in a row.
  size_t piece_bytes() const { return shape_.degree / shape_.period * kValueBytes; }
  uint64_t width() const { return divide_up(element_bytes_, piece_bytes()); }

  // These return the rows in a group, and the number of groups. The root's left child picks the
  // group, and its right child picks the row within it.
  uint64_t group_rows() const;
  uint64_t groups() const { return divide_up(rows_, group_rows()); }

  // These return the bytes of each evaluation key, or zero if the shape does not need it.
  size_t rotation_key_bytes() const { return string_length() > 1 ? chain().key_bytes() : 0; }
  size_t square_key_bytes() const;

  // These return the bytes of one ciphertext of a reply, and of each of a stream's messages.
  size_t ciphertext_bytes() const { return precision().bytes(shape_.degree); }
  eval_keys::Sizes sizes() const;

  // Returns what SchemeClient::estimate does.
  Estimate estimate(size_t lookups) const;

 private:
  uint64_t element_stride_;
  uint64_t element_bytes_;
  uint64_t rows_;
  Tree tree_;
  Shape shape_;
};

}  // namespace blindfetch::fold
