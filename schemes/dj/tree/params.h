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

// What sets `paillier` and `dj` apart.
struct Variant {
  std::string_view name;
  uint32_t revision;
  // Whether a ciphertext becomes one plaintext of the cryptosystem with the next larger s, as in
  // `dj`. If not, it is cut into two Paillier plaintexts.
  bool nests;
  size_t most_levels;
};

inline constexpr Variant kPaillier{"paillier", 1, false, 4};
inline constexpr Variant kDj{"dj", 1, true, 24};

// The message that starts a stream, with the client's public key.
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

// The parameters that an offer carries.
struct Shape {
  bool operator==(const Shape&) const = default;

  uint32_t modulus_bits;
  uint64_t aggregation;            // the slots from the start of one leaf to the next
  std::vector<uint32_t> children;  // of a node at each level, from the leaves up
};

// A shape, with the sizes and costs that follow from it for one database. The leaves are the
// elements of schemes/api/elements.h. Levels count from 0, which is that of the leaves' parents.
class Params {
 public:
  // Returns the cheapest parameters under the options' cost model, or else over a slow link. Throws
  // kInput, with the reason, if there are none.
  static Params choose(const Variant& variant, const v1::Manifest& manifest,
                       const SchemeOptions& options);

  // Reads the parameters of an offer. Throws kVerification if they are malformed or past a client's
  // limits. `make_client` checks that the modulus is long enough.
  static Params parse(const Variant& variant, const v1::Manifest& manifest,
                      std::string_view parameters);

  // Derives the sizes. Each number of the shape must be within the range that `parse` checks.
  Params(const Variant& variant, const v1::Manifest& manifest, Shape shape);

  // Returns the bytes that `parse` reads.
  std::string serialize() const;

  // Returns whether a client accepts the sizes of a query and a reply, and its own work on them.
  bool is_within_limits() const;

  const Variant& variant() const { return *variant_; }
  const Shape& shape() const { return shape_; }
  size_t levels() const { return shape_.children.size(); }

  // These return the number of leaves, the bytes from the start of one to the next, and the bytes
  // in each. Leaves overlap, so that every look-up lies within one.
  uint64_t leaves() const { return leaves_; }
  uint64_t leaf_stride() const { return leaf_stride_; }
  uint64_t leaf_bytes() const { return leaf_bytes_; }

  // These return the bytes of the modulus, and the bytes of data that one plaintext holds.
  size_t modulus_bytes() const { return shape_.modulus_bits / 8; }
  size_t plaintext_bytes() const { return modulus_bytes() - 1; }

  // Returns the number of plaintexts in a leaf. Each has a tree of its own.
  uint64_t width() const { return divide_up(leaf_bytes_, plaintext_bytes()); }

  // Returns the number of nodes at a level of one tree.
  uint64_t nodes(size_t level) const;

  // Returns Damgard and Jurik's s at a level: plaintexts are mod N^s, and ciphertexts mod N^(s+1).
  size_t nesting(size_t level) const { return variant_->nests ? level + 1 : 1; }

  // These return the number of ciphertexts in one node at a level, and the bytes of each.
  size_t ciphertexts(size_t level) const { return variant_->nests ? 1 : size_t{1} << level; }
  size_t ciphertext_bytes(size_t level) const { return (nesting(level) + 1) * modulus_bytes(); }

  // These return the bytes of a query, of one tree's root, and of a reply. At each level, a query
  // has a ciphertext for every child but the first.
  uint64_t query_bytes() const;
  size_t root_bytes() const { return ciphertexts(levels() - 1) * ciphertext_bytes(levels() - 1); }
  uint64_t reply_bytes() const { return width() * root_bytes(); }

  // Returns the plan of the tables of powers that the server makes for a level.
  damgard_jurik::CombPlan comb_plan(size_t level) const;

  // Returns the server's work for one query, in products of two ciphertexts of the lowest level.
  double products() const;

  // These return rough times: of one such product and of the client's work for a look-up, each on
  // one thread, and of a query and its reply at kLinkBytesPerSecond.
  double product_seconds() const;
  double client_seconds() const;
  double link_seconds() const {
    return static_cast<double>(query_bytes() + reply_bytes()) / kLinkBytesPerSecond;
  }

  // Returns what SchemeClient::estimate does.
  Estimate estimate(size_t lookups) const;

 private:
  // The client's work for one look-up, in the units of `products`.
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
