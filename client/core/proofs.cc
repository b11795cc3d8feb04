#include "client/core/proofs.h"

#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace blindfetch {
namespace {

[[noreturn]] void refuse_log(const TreeHead& head) {
  fail(ErrorKind::kVerification, "the server's log does not have the root ", to_hex(head.root),
       " at size ", head.size, "; check both, and that this is the right log");
}

void check_log(const v1::Manifest& manifest, const TreeHead& head) {
  if (!manifest.has_ct_log()) {
    fail(ErrorKind::kInput, "the database has the layout ", manifest.layout(),
         ", and only ct-log has proofs; use `blindfetch get`");
  }
  const bool same_root = manifest.ct_log().root_hash() == text_of(head.root);
  if (same_root != (manifest.record_count() == head.size) ||
      (head.size == 0 && head.root != sha256({}))) {
    refuse_log(head);
  }
  if (manifest.record_count() < head.size) {
    fail(ErrorKind::kUnavailable, "the server's log has ", manifest.record_count(),
         " leaves, and the tree head has ", head.size, "; use an earlier head, or try again later");
  }
}

merkle::Proof verified(merkle::Proof proof, const TreeHead& head) {
  if (proof.size != head.size || merkle::root_of(proof) != head.root) refuse_log(head);
  return proof;
}

}  // namespace

FetchedProofs fetch_proofs(Driver& driver, LookupOptions options, std::span<const std::string> keys,
                           const TreeHead& head) {
  bool last_is_next = false;
  options.check_manifest = [&](const v1::Manifest& manifest) { check_log(manifest, head); };
  options.leading_keys = [&](const v1::Manifest& manifest) {
    last_is_next = head.size > 0 && manifest.record_count() > head.size;
    return std::vector<std::string>(last_is_next ? 1 : 0, std::to_string(head.size - 1));
  };
  FetchedProofs fetched;
  std::optional<merkle::Proof> last;
  const auto take = [&](const v1::Manifest& /*manifest*/, const std::string& /*key*/,
                        const Answer& answer) {
    const std::optional<merkle::Proof>& proof = answer.proof;
    if (std::exchange(last_is_next, false)) {
      if (!proof) refuse_log(head);
      last = verified(merkle::shrink(*proof, *proof), head);
      return;
    }
    fetched.unfit.push_back(answer.unfit);
    if (proof && proof->index < head.size) {
      fetched.proofs.emplace_back(verified(last ? merkle::shrink(*proof, *last) : *proof, head));
    } else {
      fetched.proofs.emplace_back();
    }
  };
  fetched.stats = look_up(driver, options, keys, take);
  return fetched;
}

}  // namespace blindfetch
