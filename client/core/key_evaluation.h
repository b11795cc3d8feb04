// The round before a look-up in hidden records, which gets the OPRF's output for each key.
#pragma once

#include "client/core/batch_fetch.h"
#include "layouts/hiding/entries.h"

namespace blindfetch {

// It sends one blinded element for each look-up, whether its key is repeated, unfit or neither. Any
// one party can answer, and its proof shows that it has used the secret that the manifest names.
class KeyEvaluation {
 public:
  // `layout` reads the keys, and is that of `manifest`. A key stands in `keys` once for each of its
  // look-ups.
  KeyEvaluation(const v1::Manifest& manifest, const Layout& layout,
                std::span<const std::string> keys);

  // Returns whether another manifest has the same secret and reads keys alike, so that the outputs
  // serve for it too.
  bool suits(const v1::Manifest& manifest) const;

  bool is_done() const { return evaluated_ == inputs_.size(); }

  // Returns true once a call has ended, with a right answer or by its party being left out. Adds
  // its traffic to `replies`. Throws unless `needed` parties are present, and if the client is past
  // its keys for the day.
  bool advance(Parties& parties, size_t needed, std::span<PartyReplies> replies);

  // Returns how many outputs it has so far, and those.
  size_t evaluated() const { return evaluated_; }
  std::shared_ptr<const hiding::Outputs> outputs() const { return outputs_; }

 private:
  void start(Parties& parties);
  void take_response();

  std::string public_key_;
  Bytes rules_;
  Secret<Digest> inputs_;
  size_t evaluated_ = 0;
  std::shared_ptr<hiding::Outputs> outputs_ = std::make_shared<hiding::Outputs>();

  size_t party_ = 0;
  voprf::Request request_;
  std::shared_ptr<BlindedKeysCall> call_;
};

}  // namespace blindfetch
