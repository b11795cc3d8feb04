// Inclusion proofs, fetched privately and checked against a tree head that the user trusts.
#pragma once

#include "client/core/lookup.h"
#include "client/core/tree_head.h"

namespace blindfetch {

// The result of `fetch_proofs`.
struct FetchedProofs {
  // Each key's proof in the head's tree. There is none for a leaf that the server lacks, or that
  // came after that tree.
  std::vector<std::optional<merkle::Proof>> proofs;
  std::vector<std::string> unfit;  // for each key, as in an Answer
  LookupStats stats;
};

// Turns the answers of a look-up in a log into proofs under a head, as `fetch_proofs` describes.
class ProofCheck {
 public:
  // Sets the options of the look-up, which then refer to this.
  ProofCheck(const TreeHead& head, LookupOptions& options);
  ProofCheck(const ProofCheck&) = delete;
  ProofCheck& operator=(const ProofCheck&) = delete;

  // Takes the next answer, and returns it with its proof in the head's tree; or nothing, if it was
  // not for one of the user's keys.
  std::optional<Answer> take(Answer answer);

 private:
  TreeHead head_;
  bool last_is_next_ = false;
  std::optional<merkle::Proof> last_;  // of the head's last leaf, if the log has grown
};

// Looks up leaves by hash or index, and verifies each proof against `head`. If the server's log has
// grown since the head, that takes one more look-up. Besides what `look_up` throws, it throws
// kInput if the database is not a log, kUnavailable if the log is shorter than the head, and
// kVerification if it does not have the head's root.
FetchedProofs fetch_proofs(Driver& driver, LookupOptions options, std::span<const std::string> keys,
                           const TreeHead& head);

}  // namespace blindfetch
