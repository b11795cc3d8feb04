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

ProofCheck::ProofCheck(const TreeHead& head, LookupOptions& options) : head_(head) {
  options.check_manifest = [this](const v1::Manifest& manifest) { check_log(manifest, head_); };
  options.leading_keys = [this](const v1::Manifest& manifest) {
    last_is_next_ = head_.size > 0 && manifest.record_count() > head_.size;
    return std::vector<std::string>(last_is_next_ ? 1 : 0, std::to_string(head_.size - 1));
  };
}

std::optional<Answer> ProofCheck::take(Answer answer) {
  const std::optional<merkle::Proof> proof = std::exchange(answer.proof, std::nullopt);
  if (std::exchange(last_is_next_, false)) {
    if (!proof) refuse_log(head_);
    last_ = verified(merkle::shrink(*proof, *proof), head_);
    return std::nullopt;
  }
  if (proof && proof->index < head_.size) {
    answer.proof = verified(last_ ? merkle::shrink(*proof, *last_) : *proof, head_);
  }
  answer.found = answer.proof.has_value();
  return answer;
}

FetchedProofs fetch_proofs(Driver& driver, LookupOptions options, std::span<const std::string> keys,
                           const TreeHead& head) {
  ProofCheck check(head, options);
  FetchedProofs fetched;
  const auto take = [&](const v1::Manifest& /*manifest*/, const std::string& /*key*/,
                        const Answer& answer) {
    const std::optional<Answer> checked = check.take(answer);
    if (!checked) return;
    fetched.unfit.push_back(checked->unfit);
    fetched.proofs.push_back(checked->proof);
  };
  fetched.stats = look_up(driver, options, keys, take);
  return fetched;
}

}  // namespace blindfetch
