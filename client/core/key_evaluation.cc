#include "client/core/key_evaluation.h"

#include "client/core/status.h"
#include "proto/canonical.h"

namespace blindfetch {
namespace {

// Returns all of a manifest on which a key's output depends.
Bytes key_rules_of(const v1::Manifest& manifest) {
  v1::Manifest rules;
  rules.mutable_hiding()->set_public_key(manifest.hiding().public_key());
  rules.set_layout(manifest.layout());
  rules.set_key_format(manifest.key_format());
  rules.set_lookups_per_key(manifest.lookups_per_key());
  if (manifest.has_hashes()) {
    rules.mutable_hashes()->set_algorithm(manifest.hashes().algorithm());
  } else {
    v1::TableLayout& table = *rules.mutable_table();
    *table.mutable_key_parts() = manifest.table().key_parts();
    table.set_country(manifest.table().country());
    table.set_has_national_numbers(manifest.table().has_national_numbers());
    table.set_has_unmarked_numbers(manifest.table().has_unmarked_numbers());
  }
  return canonical_encoding(rules);
}

}  // namespace

KeyEvaluation::KeyEvaluation(const v1::Manifest& manifest, const Layout& layout,
                             std::span<const std::string> keys)
    : public_key_(manifest.hiding().public_key()), rules_(key_rules_of(manifest)) {
  inputs_.reserve(keys.size());
  for (const std::string& key : keys) {
    inputs_.push_back(layout.oprf_input(key, inputs_.size() % lookups_per_key(manifest)));
  }
}

bool KeyEvaluation::suits(const v1::Manifest& manifest) const {
  return key_rules_of(manifest) == rules_;
}

// Every call has fresh blinds.
void KeyEvaluation::start(Parties& parties) {
  const size_t end = std::min(inputs_.size(), evaluated_ + hiding::kMostEvaluated);
  request_ = {};
  for (size_t i = evaluated_; i < end; ++i) request_.add(inputs_[i]);
  v1::EvaluateRequest request;
  request.set_public_key(public_key_);
  request.set_blinded(std::string(text_of(request_.blinded())));
  request.set_more(inputs_.size() - end);
  party_ = parties.present()[0];
  call_ = parties.start<BlindedKeysCall>(party_, request);
}

void KeyEvaluation::take_response() {
  const v1::EvaluateResponse& response = call_->response();
  std::optional<std::vector<voprf::Output>> outputs = request_.finalize(
      bytes_of(public_key_), bytes_of(response.evaluated()), bytes_of(response.proof()));
  if (!outputs) {
    fail(ErrorKind::kVerification,
         "the server's proof for hidden records is wrong; do not trust this server");
  }
  for (voprf::Output& output : *outputs) outputs_->add(inputs_[evaluated_++], std::move(output));
}

bool KeyEvaluation::advance(Parties& parties, size_t needed, std::span<PartyReplies> replies) {
  parties.require(needed);
  if (!call_) start(parties);
  try {
    if (!call_->is_done()) return false;
    take_response();
  } catch (const Error& error) {
    if (is_past_quota(error)) throw;  // leaving the party out would invite a lower threshold
    parties.leave_out(party_, error);
  }
  replies[party_].traffic += std::exchange(call_, nullptr)->traffic();
  request_ = {};
  return true;
}

}  // namespace blindfetch
