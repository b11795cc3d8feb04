// What `paillier` and `dj` share: a tree over the database, in which each node is an encryption of
// one of its children. docs/how-it-works/paillier-dj.md describes both.
#pragma once

#include <string>
#include <vector>

#include "crypto/damgard_jurik/comb_plan.h"
#include "proto/manifest.h"
#include "rpc/framing.h"
#include "schemes/api/cost_model.h"
#include "schemes/api/elements.h"
#include "schemes/api/offers.h"

namespace blindfetch::tree {

struct Variant {
  std::string_view name;
  uint32_t revision;
  // Whether a ciphertext is one plaintext of the next level of the cryptosystem. If not, it is two
  // of the first.
  bool nests;
  size_t most_levels;
};

inline constexpr Variant kPaillier{"paillier", 1, false, 4};
inline constexpr Variant kDj{"dj", 1, true, 24};

inline constexpr MessageId kModulus{0, v1::KIND_KEYS};
inline constexpr uint64_t kMostQueryBytes = 4 * kMiB;
// These schemes are for links this slow, where few bytes are worth much work.
inline constexpr double kLinkBytesPerSecond = 10e3 / 8;

inline constexpr std::array<std::string_view, 3> kChildCounts{"2", "4", "8"};
inline constexpr SchemeOption kChildrenOption{.flag = "--children",
                                              .help = "Of each node in the tree",
                                              .choices = kChildCounts,
                                              .implies = "dj"};
inline constexpr SchemeOption kSubtreesOption{
    .flag = "--subtrees",
    .help = "That are first collapsed into one; 1 for none",
    .most = 4096,
    .implies = "dj"};
// A weaker modulus, for tests and benchmarks. It is not a flag.
inline constexpr SchemeOption kModulusBitsOption;

struct Shape {
  bool operator==(const Shape&) const = default;

  uint32_t modulus_bits;
  uint64_t aggregation;
  std::vector<uint32_t> children;  // of a node at each level, from the leaves up
};

// Levels count from 0, for the leaves' parents.
class Params {
 public:
  // The cheapest over a slow link. Fails with kInput, and the reason, where none will do.
  static Params choose(const Variant& variant, const v1::Manifest& manifest,
                       const SchemeOptions& options);
  // A server's proposal. Fails with kVerification where it is malformed or past the limits; whether
  // the modulus is long enough is for the client to say.
  static Params parse(const Variant& variant, const v1::Manifest& manifest,
                      std::string_view parameters);

  // The shape's numbers are each within their range.
  Params(const Variant& variant, const v1::Manifest& manifest, Shape shape);

  std::string serialize() const;
  bool is_within_limits() const;

  const Variant& variant() const { return *variant_; }
  const Shape& shape() const { return shape_; }
  size_t levels() const { return shape_.children.size(); }

  // Leaves overlap, so that every look-up lies within one.
  uint64_t leaves() const { return leaves_; }
  uint64_t leaf_stride() const { return leaf_stride_; }
  uint64_t leaf_bytes() const { return leaf_bytes_; }
  size_t modulus_bytes() const { return shape_.modulus_bits / 8; }
  size_t plaintext_bytes() const { return modulus_bytes() - 1; }
  // The plaintexts in a leaf. Each has a tree of its own.
  uint64_t width() const { return divide_up(leaf_bytes_, plaintext_bytes()); }

  uint64_t nodes(size_t level) const;
  // The cryptosystem's s.
  size_t nesting(size_t level) const { return variant_->nests ? level + 1 : 1; }
  // In each node of one tree.
  size_t ciphertexts(size_t level) const { return variant_->nests ? 1 : size_t{1} << level; }
  size_t ciphertext_bytes(size_t level) const { return (nesting(level) + 1) * modulus_bytes(); }

  // Each level has a ciphertext for every child but the first.
  uint64_t query_bytes() const;
  size_t root_bytes() const { return ciphertexts(levels() - 1) * ciphertext_bytes(levels() - 1); }
  uint64_t reply_bytes() const { return width() * root_bytes(); }

  damgard_jurik::CombPlan comb_plan(size_t level) const;
  // The server's work, in products of two ciphertexts of the lowest level.
  double products() const;
  // Roughly, on one thread.
  double product_seconds() const;
  double client_seconds() const;
  double link_seconds() const {
    return static_cast<double>(query_bytes() + reply_bytes()) / kLinkBytesPerSecond;
  }

  Estimate estimate(size_t lookups) const;

 private:
  // In products as `products` counts them.
  double encrypting() const;
  double decrypting() const;

  const Variant* variant_;
  Shape shape_;
  uint64_t leaves_;
  uint64_t leaf_stride_;
  uint64_t leaf_bytes_;
  uint64_t lookup_bytes_;
};

}  // namespace blindfetch::tree
