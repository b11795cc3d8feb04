// The client half of a scheme of several parties: which rows a look-up needs, and their messages.
// The scheme says how a query is shared and how replies combine.
#pragma once

#include "crypto/secret_random.h"
#include "schemes/api/scheme_client.h"
#include "schemes/multiserver/rows/shape.h"

namespace blindfetch::rows {

// The secrets of one batch's queries. Each query is split into a share for each party, so that any
// `threshold` parties together learn nothing from theirs.
class Sharing {
 public:
  virtual ~Sharing() = default;

  // These two make and take the messages of Scheme::handshake, where there is one.
  virtual void write_handshake(size_t /*party*/, Bytes& /*message*/) {}
  virtual void read_handshake(size_t /*party*/, ByteView /*reply*/) {}

  // Returns one party's shares of `count` queries from `first_query`, end to end.
  virtual Secret<uint8_t> of_party(size_t party, size_t first_query, size_t count) const = 0;
};

// What the common client needs to know of a scheme.
struct Sizes {
  Shape shape;
  uint64_t query_bytes;  // of one party's share of one query
  uint64_t reply_bytes;  // of one party's reply to it
  size_t most_queries;   // in a stream, unless one look-up takes more
  size_t parties;
  size_t needed;                     // the fewest parties whose replies can be decoded
  size_t ramp = 1;                   // the rows that a query fetches
  std::optional<uint32_t> security;  // in bits; nothing if it rests on no hard problem
};

// How one scheme shares a query for a row and combines the replies. `make_client` adds the rest of
// a SchemeClient, and `hybrid` uses it directly as its outer scheme.
class Scheme {
 public:
  explicit Scheme(const Sizes& sizes) : sizes_(sizes) {}
  virtual ~Scheme() = default;

  const Sizes& sizes() const { return sizes_; }

  // Returns the work of one party's scan for one query.
  virtual Work scan() const = 0;

  // Returns the bytes of the database that one party holds.
  virtual uint64_t resident_bytes() const = 0;

  // Returns the work and traffic of this many queries in one stream with each party.
  Estimate estimate(size_t queries) const;

  // Returns the round trip that comes before this many queries, if the scheme has one.
  virtual std::optional<Schedule::RoundTrip> handshake(size_t /*queries*/) const {
    return std::nullopt;
  }

  // Draws the secrets of queries for the `wanted` rows. Each query selects the next `ramp` of them,
  // so their number must be a multiple of that.
  virtual std::unique_ptr<Sharing> share(Secret<uint32_t> wanted) const = 0;

  // Appends `count` rows of `width` bytes to `rows`, from the replies to the queries that selected
  // them, and returns the parties that lied. `replies` is as a Decoder's. Throws kVerification if
  // the replies disagree beyond repair.
  virtual std::vector<size_t> combine(std::span<const std::optional<ByteSource>> replies,
                                      uint64_t count, uint64_t width, ByteStore& rows) const = 0;

 private:
  Sizes sizes_;
};

// Returns the scheme for an offer's parameters, or throws as ClientScheme::make does.
using SchemeFactory = std::shared_ptr<const Scheme> (*)(const v1::Manifest& manifest,
                                                        std::string_view parameters,
                                                        const ThreatModel& threat_model);

// Does as Scheme::combine where a row is the XOR of all the replies, each padded to 64 bytes.
void xor_replies(std::span<const std::optional<ByteSource>> replies, uint64_t count, uint64_t width,
                 ByteStore& rows);

// Where some look-ups lie among the rows.
struct Wanted {
  Secret<uint32_t> rows;        // `rows_per_lookup` for each look-up, in order
  Secret<uint64_t> row_starts;  // for each look-up, the first slot of its first row
  Secret<uint64_t> starts;      // for each look-up, its own first slot, counted from that
};

// Returns the rows that look-ups from these slots ask for.
Wanted wanted_rows(const Shape& shape, std::span<const uint64_t> first_slots);

// Returns a client that fetches each look-up's rows under `scheme`.
std::unique_ptr<SchemeClient> make_client(std::shared_ptr<const Scheme> scheme);

// The ClientScheme::assumption of these schemes.
inline constexpr std::string_view kNoCollusion = "unless more parties than --threshold collude";

// Returns the client's registry entry for the scheme that `Make` makes.
template <SchemeFactory Make>
ClientScheme client_scheme_of(std::string_view name, uint32_t revision) {
  return {.name = name,
          .revision = revision,
          .make =
              [](const v1::Manifest& manifest, std::string_view parameters,
                 const ThreatModel& threat_model) {
                return make_client(Make(manifest, parameters, threat_model));
              },
          .assumption = kNoCollusion,
          .several_parties = true,
          .takes_batches = true};
}

}  // namespace blindfetch::rows
