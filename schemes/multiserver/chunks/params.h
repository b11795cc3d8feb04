// What `cip`, `raid` and `chor` share: rows that are selected by bits and added by XOR, and cut
// into a chunk for each party. They differ in where the bits come from. docs/how-it-works/cip.md
// describes all three.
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

struct Variant {
  std::string_view name;
  uint32_t revision;
  bool is_cut;              // if not, there is one chunk, and every party is sent bits for it
  size_t query_seed_bytes;  // that go ahead of each query's bits
};

inline constexpr size_t kSeedBytes = 16;
inline constexpr uint32_t kSeedSecurity = 128;
// In one stream.
inline constexpr size_t kMostQueries = 128;

class Params : public rows::Shape {
 public:
  // The shape that costs a look-up least. Fails with kInput where the options will not do.
  static Params choose(const Variant& variant, const v1::Manifest& manifest,
                       const SchemeOptions& options);
  // Refuses what is malformed or past the client's limits.
  static Params parse(const Variant& variant, const v1::Manifest& manifest,
                      std::string_view parameters);
  std::string serialize() const;

  const Variant& variant() const { return *variant_; }
  uint32_t chunks() const { return chunks_; }
  uint32_t held() const { return held_; }
  // The same for all: rows past the database's last are zeros.
  uint64_t chunk_rows() const { return divide_up(rows(), chunks_); }
  // A row with its padding, which is also a reply.
  uint64_t columns() const { return round_up(row_bytes(), 64); }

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

// A seed selects from chunk c by ChaCha20's key stream, under this key and the nonce (c, 0, 0).
inline constexpr size_t kKeyBytes = 32;
void write_key(ByteView seed, ByteSpan key);

}  // namespace blindfetch::chunks
