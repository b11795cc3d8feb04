// Finds and decrypts the entries of a database whose records are hidden, for the reader of its
// layout.
#pragma once

#include "layouts/hiding/entries.h"
#include "layouts/layout.h"

namespace blindfetch::hiding {

// It names a key by its input to the OPRF.
class Reader {
 public:
  // Throws as `open_layout` does.
  explicit Reader(const v1::Manifest& manifest);

  // These do as those of Layout.
  void set_outputs(std::shared_ptr<const Outputs> outputs) { outputs_ = std::move(outputs); }
  uint64_t locate(const Digest& input) const;
  void check_slots(const ByteSource& contents) const;

  // Returns a key's value in the contents of its look-up, or nothing if it has no entry. Throws
  // kVerification if its entry has been altered.
  std::optional<Bytes> find(const Digest& input, const ByteSource& contents) const;

 private:
  void for_each_entry(const ByteSource& contents, const std::function<void(ByteView)>& visit) const;

  v1::Manifest manifest_;
  std::shared_ptr<const Outputs> outputs_ = std::make_shared<const Outputs>();
};

}  // namespace blindfetch::hiding
