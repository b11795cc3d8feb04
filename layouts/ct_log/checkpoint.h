// A log's signed tree head as a note: c2sp.org/tlog-checkpoint, c2sp.org/signed-note, and the
// signature of c2sp.org/static-ct-api.
#pragma once

#include <vector>

#include "layouts/ct_log/log_key.h"

namespace blindfetch::ct_log {

// The limit on a checkpoint's file. It has room for many post-quantum signatures.
inline constexpr uint64_t kMostCheckpointBytes = kMiB;

// One signature line of a note.
struct NoteSignature {
  std::string key_name;
  KeyId key_id{};
  Bytes value;
};

// A checkpoint that is well formed. Nothing in it is to be trusted before `verify`.
struct Checkpoint {
  // Parses a checkpoint. Its lines may end in CRLF, and it may end in blank lines.
  // Throws kInput, naming the line, if it is malformed, and kVerification if nobody has signed it.
  // `name` says in messages which file it is.
  static Checkpoint parse(std::string_view contents, std::string_view name);

  // Throws kVerification unless `key` signed it. Other keys' signatures are passed over.
  void verify(const LogKey& key) const;

  std::string name;
  std::string origin;
  uint64_t size = 0;
  Digest root{};
  std::string text;  // all the lines above the blank one, as they were signed
  bool has_extensions = false;
  std::vector<NoteSignature> signatures;
};

// Returns whether the text starts with an origin, a tree size and a root hash.
bool starts_as_checkpoint(std::string_view text);

}  // namespace blindfetch::ct_log
