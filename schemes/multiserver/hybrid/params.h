// The `hybrid` scheme: an outer scheme of several parties picks a block of rows, and an inner one
// of a single server fetches the wanted slots from each party's share of that block.
#pragma once

#include "rpc/framing.h"
#include "schemes/multiserver/rows/shape.h"

namespace blindfetch::hybrid {

inline constexpr std::string_view kName = "hybrid";
inline constexpr uint32_t kRevision = 1;

// The first of each is the default.
inline constexpr std::array<std::string_view, 2> kOuterSchemes{"cip", "goldberg"};
inline constexpr std::array<std::string_view, 2> kInnerSchemes{"seal", "xpir"};

inline constexpr SchemeOption kOuterOption{.flag = "--outer",
                                           .help = "Picks the block; cip by default",
                                           .kind = SchemeOption::Kind::kName,
                                           .choices = kOuterSchemes};
inline constexpr SchemeOption kInnerOption{.flag = "--inner",
                                           .help = "Picks the record within it; seal by default",
                                           .kind = SchemeOption::Kind::kName,
                                           .choices = kInnerSchemes};
inline constexpr SchemeOption kBlockSizeOption{.flag = "--block-size",
                                               .help = "1MiB by default",
                                               .kind = SchemeOption::Kind::kSize,
                                               .least = kKiB};

// A party holds its share of a block while it answers over it.
inline constexpr uint64_t kMostBlockBytes = 64 * kMiB;

// The message that holds all of a stream's outer queries.
inline constexpr MessageId kBlocks{0, v1::KIND_BLOCKS};

// The offers of the two schemes. A block is the rows that the outer one fetches for one look-up.
struct Params {
  // Reads the parameters of an offer. Throws kVerification if they are malformed or past a client's
  // limits, or if the two schemes do not compose. The inner scheme checks its own parameters later.
  static Params parse(const v1::Manifest& manifest, std::string_view parameters);

  // Returns the bytes that `parse` reads.
  std::string serialize() const;

  v1::Offer outer;
  v1::Offer inner;
  rows::Shape shape;  // the outer scheme's
};

// Parties that all collude learn the block, but not the place within it. The cover is the bytes of
// slots among which a look-up is then still hidden.
inline constexpr uint64_t kLeastCoverBytes = 512 * kKiB;

// Returns the least cover that a client accepts by default: room for 16 look-ups, or
// kLeastCoverBytes if that is more.
inline uint64_t default_cover(const v1::Manifest& manifest) {
  return std::max(kLeastCoverBytes, 16 * lookup_bytes(manifest));
}

// Returns the cover of the worst-placed look-up under this shape.
uint64_t least_cover(const v1::Manifest& manifest, const rows::Shape& shape);

// Returns a manifest with the sizes of one block, which is the inner scheme's database.
v1::Manifest block_manifest(const v1::Manifest& manifest, const rows::Shape& shape);

}  // namespace blindfetch::hybrid
