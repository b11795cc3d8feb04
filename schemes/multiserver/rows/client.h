// The client half of a scheme of several parties: which rows a look-up needs, and their messages.
// The scheme says how a query is shared and how replies combine.
#pragma once

#include "crypto/secret_random.h"
#include "schemes/api/scheme_client.h"
#include "schemes/multiserver/rows/shape.h"

namespace blindfetch::rows {

// The secrets of one stream's queries.
class Sharing {
 public:
  virtual ~Sharing() = default;

  // These two make and take the messages of Scheme::handshake, where there is one.
  virtual void write_handshake(size_t /*party*/, Bytes& /*message*/) {}
  virtual void read_handshake(size_t /*party*/, ByteView /*reply*/) {}

  // One party's shares of `count` queries, end to end.
  virtual Secret<uint8_t> of_party(size_t party, size_t first_query, size_t count) const = 0;
};

struct Sizes {
  Shape shape;
  uint64_t query_bytes;
  uint64_t reply_bytes;
  size_t most_queries;  // in a stream, unless one look-up takes more
  size_t parties;
  size_t needed;
  size_t ramp = 1;  // the rows that a query fetches
  std::optional<uint32_t> security;
};

class Scheme {
 public:
  explicit Scheme(const Sizes& sizes) : sizes_(sizes) {}
  virtual ~Scheme() = default;

  const Sizes& sizes() const { return sizes_; }
  // One party's pass for one query, and the bytes that the party holds.
  virtual Work scan() const = 0;
  virtual uint64_t resident_bytes() const = 0;
  Estimate estimate(size_t queries) const;

  // Returns the round trip that comes before this many queries, if the scheme has one.
  virtual std::optional<Schedule::RoundTrip> handshake(size_t /*queries*/) const {
    return std::nullopt;
  }

  // Each query selects the next `ramp` of the `wanted` rows, which fill the last one too.
  virtual std::unique_ptr<Sharing> share(Secret<uint32_t> wanted) const = 0;

  // Appends `count` rows of `width` bytes, from the replies to the queries that selected them, and
  // returns the parties that lied.
  virtual std::vector<size_t> combine(std::span<const std::optional<ByteSource>> replies,
                                      uint64_t count, uint64_t width, ByteStore& rows) const = 0;

 private:
  Sizes sizes_;
};

// Refuses as ClientScheme::make does.
using SchemeFactory = std::shared_ptr<const Scheme> (*)(const v1::Manifest& manifest,
                                                        std::string_view parameters,
                                                        const ThreatModel& threat_model);

struct Wanted {
  Secret<uint32_t> rows;        // of one look-up after another
  Secret<uint64_t> row_starts;  // the first slot of each one's rows
  Secret<uint64_t> starts;      // each one's first slot, counted from that
};

Wanted wanted_rows(const Shape& shape, std::span<const uint64_t> first_slots);

std::unique_ptr<SchemeClient> make_client(std::shared_ptr<const Scheme> scheme);

inline constexpr std::string_view kNoCollusion = "unless more parties than --threshold collude";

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
          .several_parties = true};
}

}  // namespace blindfetch::rows
