// A layout maps what users have, such as keys or indices, to slots and back. It knows no
// encryption.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_source.h"
#include "layouts/merkle.h"
#include "proto/manifest.h"

namespace blindfetch {

// A table record's cells, in the manifest's column order; or one cell that holds a JSON object; or
// a hash and its count.
using Record = std::vector<std::string>;

struct Answer {
  bool found = false;
  std::vector<Record> records;         // a table's, in the order of the input
  ByteSource bytes;                    // an array's record, or a file: part of the slots' contents
  std::optional<merkle::Proof> proof;  // a log's, in the server's tree
  uint64_t too_many = 0;               // the records of a word that has more than its table keeps
  std::string unfit;                   // why the key has no answer, not even "absent"
};

class Layout {
 public:
  virtual ~Layout() = default;

  // Comes before the calls below. Refuses a catalog that is not the manifest's, or is malformed.
  virtual void set_catalog(Bytes&& /*catalog*/) {}

  // The first of the manifest's `slots_per_lookup` slots. It never fails: the server chooses the
  // manifest, so declining to ask for an unfit key would tell it something about the key.
  virtual uint64_t locate(std::string_view key) const = 0;

  // Why no database with this manifest could hold the key, or empty.
  virtual std::string key_fault(std::string_view key) const = 0;

  // Both take slots end to end, without their check bytes. This one fails with kVerification if
  // they are malformed anywhere, so that a failure says nothing of which key was wanted.
  virtual void check_slots(uint64_t /*first_slot*/, const ByteSource& /*contents*/) const {}
  // Takes the located slots, out of some that have passed that check, and a key with no fault. It
  // never fails.
  virtual Answer resolve(std::string_view key, const ByteSource& contents) const = 0;
};

// It rises with the hash, so sorted hashes fill the slots in order.
inline uint64_t home_slot(uint64_t hash, uint64_t home_slots) {
  return static_cast<uint64_t>((__extension__ static_cast<unsigned __int128>(hash) * home_slots) >>
                               64U);
}

// Takes each slot's contents from a builder, in order and in pieces.
using SlotSink = std::function<void(ByteView piece, bool ends_slot)>;

// What a builder gives where its layout has a catalog.
struct Built {
  v1::Manifest manifest;
  Bytes catalog;
};

// Seven bits a byte from the lowest, with the high bit set in all but the last.
void append_varint(Bytes& to, uint64_t value);

// Ends a slot with that many zeros.
void pad_slot(const SlotSink& sink, uint64_t zeros);

// For layouts' own checks of a manifest.
[[noreturn]] void refuse_unknown(std::string_view field, std::string_view value);
[[noreturn]] void refuse_inconsistent(std::string_view fault);

}  // namespace blindfetch
