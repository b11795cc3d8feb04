// What `cip`, `raid` and `chor` share. A party is given a selection, which is a bit for each row,
// and replies with the XOR of the selected rows. The schemes differ in where the bits come from.
// `cip` and `raid` cut the rows into chunks, one for each party, and a party holds its own chunk
// and the next few. docs/how-it-works/cip.md describes all three.
#pragma once

#include <string>

#include "crypto/secret_random.h"
#include "schemes/api/threat_model.h"
#include "schemes/multiserver/rows/shape.h"

namespace blindfetch::chunks {

inline constexpr SchemeOption kChunksOption{
    .flag = "--chunks",
    .help = "That each party holds; fewer parties than this learn nothing. All by default",
    .least = 2,
    .most = kMaxParties};

// What sets the three schemes apart.
struct Variant {
  std::string_view name;
  uint32_t revision;
  bool is_cut;              // if not, all the rows are one chunk, which every party holds
  size_t query_seed_bytes;  // of the seed that goes ahead of each query's bits, or zero
};

inline constexpr size_t kSeedBytes = 16;
inline constexpr uint32_t kSeedSecurity = 128;
// The most queries in one stream.
inline constexpr size_t kMostQueries = 128;

// The rows of one database, and how they are cut into chunks.
class Params : public rows::Shape {
 public:
  // Returns the parameters that cost a look-up least. Throws kInput if the options do not suit the
  // variant, or if no shape is within a client's limits.
  static Params choose(const Variant& variant, const v1::Manifest& manifest,
                       const SchemeOptions& options);

  // Reads the parameters of an offer. Throws kVerification if they are malformed or past a client's
  // limits.
  static Params parse(const Variant& variant, const v1::Manifest& manifest,
                      std::string_view parameters);

  // Returns the bytes that `parse` reads.
  std::string serialize() const;

  // Returns the same rows, cut into this many chunks that are all held.
  Params cut_into(uint32_t chunks) const { return {*variant_, *this, chunks, chunks}; }

  const Variant& variant() const { return *variant_; }

  // These return how many chunks there are, and how many of them each party holds.
  uint32_t chunks() const { return chunks_; }
  uint32_t held() const { return held_; }

  // Returns the rows in every chunk. Rows past the database's last are zeros.
  uint64_t chunk_rows() const { return divide_up(rows(), chunks_); }

  // Returns the bytes of a row with its padding, which is also the size of a reply.
  uint64_t columns() const { return round_up(row_bytes(), 64); }

  // These return the bytes of one chunk's selection, and of a query with its seed.
  uint64_t selection_bytes() const { return divide_up(chunk_rows(), 8); }
  uint64_t query_bytes() const { return variant_->query_seed_bytes + selection_bytes(); }

 private:
  Params(const Variant& variant, const Shape& shape, uint32_t chunks, uint32_t held)
      : Shape(shape), variant_(&variant), chunks_(chunks), held_(held) {}

  bool is_within_limits() const;

  const Variant* variant_;
  uint32_t chunks_;
  uint32_t held_;
};

// Returns into how many chunks a server cuts its tiles. `chor` has no chunks of its own, but beside
// a scheme that has, it takes that one's rows and tiles, so that the slots are held once.
uint32_t tile_chunks(const Variant& variant, const SchemeOptions& options);

// The bytes of a ChaCha20 key.
inline constexpr size_t kKeyBytes = 32;

// Derives the key of a seed. The seed's selection from chunk c is ChaCha20's key stream under this
// key and the nonce (c, 0, 0).
void write_key(ByteView seed, ByteSpan key);

}  // namespace blindfetch::chunks
