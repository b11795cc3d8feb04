// The `dpf` scheme, for two parties. Each is sent a short key of a distributed point function,
// expands it to a bit for each row, and replies with the XOR of the selected rows.
// docs/how-it-works/dpf.md describes it.
#pragma once

#include <string>

#include "kernels/point_function.h"
#include "schemes/multiserver/rows/shape.h"

namespace blindfetch::dpf {

inline constexpr std::string_view kName = "dpf";
inline constexpr uint32_t kRevision = 1;
inline constexpr uint32_t kSecurity = 128;
// The most queries in one stream.
inline constexpr size_t kMostQueries = 128;

// The rows of one database, and the tree over them.
class Params : public rows::Shape {
 public:
  // Returns the parameters that cost a look-up least. Throws kInput if the options do not suit the
  // scheme, or if no shape is within a client's limits.
  static Params choose(const v1::Manifest& manifest, const SchemeOptions& options);

  // Reads the parameters of an offer. Throws kVerification if they are malformed or past a client's
  // limits.
  static Params parse(const v1::Manifest& manifest, std::string_view parameters);

  // Returns the bytes that `parse` reads.
  std::string serialize() const;

  // Returns the bytes of a row with its padding, which is also the size of a reply.
  uint64_t columns() const { return round_up(row_bytes(), 64); }

  // These return the levels of the tree, and the size of a key.
  uint32_t levels() const;
  uint64_t key_bytes() const { return point_function::key_words(levels()) * sizeof(uint32_t); }

 private:
  explicit Params(const Shape& shape) : Shape(shape) {}

  bool is_within_limits() const;
};

}  // namespace blindfetch::dpf
