// A layout maps what users have, such as keys or indices, to slots and back. It knows no
// encryption. Slots are the blocks of one size into which a database is cut, and are what a scheme
// fetches. A slot's contents are its bytes less the check bytes. The manifest is the database's
// public description, and the catalog is further public data that some layouts need to find a key.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_source.h"
#include "layouts/merkle.h"
#include "proto/manifest.h"

namespace blindfetch {

namespace hiding {
class Outputs;
}

// A record is a list of cells: a table row's, in the manifest's column order; or one cell that
// holds a JSON object; or a hash and its count.
using Record = std::vector<std::string>;

// The result of looking up one key. The layout decides which members are filled.
struct Answer {
  bool found = false;
  std::vector<Record> records;         // a table's, in the order of the input
  ByteSource bytes;                    // an array's record, or a file: part of the slots' contents
  std::optional<merkle::Proof> proof;  // a log's, in the server's tree
  uint64_t too_many = 0;               // a word's number of records, if too many to keep
  std::string unfit;                   // why the key has no answer, not even "absent"
  std::optional<bool> has_more;        // for a prefix, whether more keys have it than a page holds
  std::string last_key;                // if so, the last of the page, as `after` takes it
};

// How a user means the keys of a look-up. None of it changes what is sent.
struct KeyOptions {
  bool are_prefixes = false;
  std::optional<std::string> after;  // with prefixes, gives only the keys that follow this one
  std::string country;               // of phone numbers in national form; empty for the database's
};

// The reader of one database, which says which slots to fetch for a key and finds the answer in
// them. `open_layout` in layouts/registry.h makes one.
class Layout {
 public:
  virtual ~Layout() = default;

  // Takes the database's catalog, and must come before the calls below. Throws kVerification for a
  // catalog that is not the manifest's, or is malformed. A layout without a catalog ignores it.
  virtual void set_catalog(Bytes&& /*catalog*/) {}

  // Takes the user's options, and must come before the calls below if it comes at all. Throws
  // kInput for one that the database cannot honour.
  virtual void set_key_options(const KeyOptions& options);

  // Returns the first of the manifest's `slots_per_lookup` consecutive slots to fetch for a key. It
  // never throws: the server chooses the manifest, so declining to ask for an unfit key would tell
  // it something about the key.
  virtual uint64_t locate(std::string_view key) const = 0;

  // Returns why a key is unfit, which means that no database with this manifest could hold it, or
  // else an empty string.
  virtual std::string key_fault(std::string_view key) const = 0;

  // Takes the contents of consecutive slots from `first_slot`, end to end. Throws kVerification if
  // they are malformed anywhere, so that a failure says nothing of which key was wanted.
  virtual void check_slots(uint64_t /*first_slot*/, const ByteSource& /*contents*/) const {}
  // Returns the answer for a key that has no fault. `contents` are those of the slots that `locate`
  // chose, out of some that `check_slots` has accepted. It never throws.
  virtual Answer resolve(std::string_view key, const ByteSource& contents) const = 0;

  // A key takes the manifest's `lookups_per_key` look-ups, which are its parts. These do as
  // `locate` for one of them, and as `resolve` for all.
  virtual uint64_t locate_part(std::string_view key, size_t /*part*/) const { return locate(key); }
  virtual Answer resolve_parts(std::string_view key, std::span<const ByteSource> contents) const {
    return resolve(key, contents[0]);
  }

  // In the reader of a delta, does as `resolve` for the delta and its base together.
  // `require_delta_of` must have accepted their manifests.
  virtual Answer resolve_over(std::string_view key, const ByteSource& contents, const Layout& base,
                              const ByteSource& base_contents) const;

  // These two are for hidden records. The first returns what the OPRF must evaluate for one look-up
  // of a key, fit or not. The second takes the results, and must come before `locate`. Resolving
  // then throws kVerification if the key's own ciphertext is spoilt, which no other key can show.
  virtual Digest oprf_input(std::string_view key, size_t part) const;
  virtual void set_outputs(const std::shared_ptr<const hiding::Outputs>& /*outputs*/) {}
};

// Returns a hash's home, which is the first slot where its entry may lie, and is below
// `home_slots`. It rises with the hash, so sorted hashes fill the slots in order.
inline uint64_t home_slot(uint64_t hash, uint64_t home_slots) {
  return static_cast<uint64_t>((__extension__ static_cast<unsigned __int128>(hash) * home_slots) >>
                               64U);
}

// Takes each slot's contents from a builder, in order and in pieces.
using SlotSink = std::function<void(ByteView piece, bool ends_slot)>;

// The result of a builder whose layout has more than its slots.
struct Built {
  v1::Manifest manifest;
  Bytes catalog;
  ByteSource update_data;
};

// A batch's reply has a slot from every bucket, so there a wider slot costs more than its
// signature.
inline constexpr uint64_t kLeastSignedBatchSlot = kKiB;

// Returns the smallest slot for a builder to choose. A signature is a small part only of a wide
// one, and a client verifies one for each slot of the row that it gets.
constexpr uint64_t least_chosen_slot(uint64_t usual, uint64_t check_bytes) {
  return check_bytes == kSlotSignatureBytes ? std::max(usual, 2 * kKiB) : usual;
}

// Appends a number as seven bits a byte from the lowest, with the high bit set in all but the last.
void append_varint(Bytes& to, uint64_t value);

// Gives the sink that many zeros, and ends the slot.
void pad_slot(const SlotSink& sink, uint64_t zeros);

// Throws kInput for a manifest's field whose value this build does not know.
[[noreturn]] void refuse_unknown(std::string_view field, std::string_view value);
// Throws kVerification for a manifest that contradicts itself.
[[noreturn]] void refuse_inconsistent(std::string_view fault);

}  // namespace blindfetch
