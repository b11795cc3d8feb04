#include "client/api/operation.h"

#include <algorithm>

#include "base/text.h"
#include "client/core/password.h"
#include "layouts/registry.h"
#include "layouts/table/cells.h"

namespace blindfetch::api {
namespace {

using Kind = Request::Kind;

TreeHead tree_head_of(const TrustedHead& head) {
  const bool has_key = !head.log_key.empty();
  if (!head.root.empty() && head.checkpoint.empty() && head.sth.empty() && !has_key) {
    return TreeHead::given(head.root, std::to_string(head.tree_size));
  }
  if (!head.root.empty() || head.tree_size != 0 || !has_key ||
      head.checkpoint.empty() == head.sth.empty()) {
    fail(ErrorKind::kInput,
         "a proof is checked against checkpoint and log_key, sth and log_key, or root and "
         "tree_size; give one pair");
  }
  return head.sth.empty() ? TreeHead::of_checkpoint(head.checkpoint, head.log_key)
                          : TreeHead::signed_by(head.sth, head.log_key);
}

void require_form(const v1::Manifest& manifest, Kind kind) {
  if (manifest.has_ct_log()) {
    fail(ErrorKind::kInput, "the database is a log, so ask for proofs under a head that you trust");
  }
  if (kind == (has_records(manifest) ? Kind::kBytes : Kind::kRecords)) {
    fail(ErrorKind::kInput, "the database has the layout ", manifest.layout(), ", so ask for its ",
         has_records(manifest) ? "records with get" : "bytes with get_bytes");
  }
}

InclusionProof public_proof(const merkle::Proof& proof) {
  InclusionProof result{proof.index, proof.size, std::string(text_of(proof.leaf))};
  for (const Digest& node : proof.path) result.path.emplace_back(text_of(node));
  return result;
}

}  // namespace

Operation::Operation(const Driver& driver, LookupOptions options, Request request)
    : options_(std::move(options)), request_(std::move(request)) {
  const Kind kind = request_.kind;
  if (request_.after && kind != Kind::kPrefixes) fail(ErrorKind::kInput, "`after` needs a prefix");
  if (const TrustedHead& head = request_.head;
      kind != Kind::kProofs && !(head.root + head.checkpoint + head.sth + head.log_key).empty()) {
    fail(ErrorKind::kInput, "a tree head is only for proofs");
  }
  if (kind == Kind::kListFiles || kind == Kind::kListPartitions) {
    if (!request_.keys.empty()) fail(ErrorKind::kInput, "a list takes no keys");
    listing_ = std::make_unique<Listing>(driver, options_, kind == Kind::kListPartitions);
    return;
  }
  configure();
  lookup_ = make_lookup(driver, options_,
                        kind == Kind::kPasswords ? std::span<const std::string>() : request_.keys);
}

void Operation::configure() {
  const Kind kind = request_.kind;
  if (kind == Kind::kPrefixes) options_.keys = {true, request_.after, options_.keys.country};
  if (kind == Kind::kProofs) {
    proofs_.emplace(tree_head_of(request_.head), options_);
  } else if (kind != Kind::kPasswords) {
    options_.check_manifest = [kind](const v1::Manifest& manifest) {
      require_form(manifest, kind);
    };
  } else if (std::ranges::all_of(request_.keys, is_utf8)) {
    ask_for_passwords(request_.keys, options_);
  } else {
    fail(ErrorKind::kInput, "a password is not UTF-8, so it would wrongly seem to be absent");
  }
}

Task& Operation::task() { return lookup_ ? lookup_->task() : *listing_; }

KeyOutcome Operation::outcome_of(const Answer& answer) const {
  KeyOutcome key{
      .error = printable(answer.unfit), .found = answer.found, .too_many = answer.too_many};
  if (request_.kind != Kind::kPasswords) {
    key.records = answer.records;
  } else if (answer.found) {
    key.count = from_decimal(answer.records.at(0).at(1)).value_or(0);
  }
  if (answer.has_more.value_or(false)) key.more_after = answer.last_key;
  key.bytes.resize(answer.bytes.size);
  if (answer.bytes.size > 0) answer.bytes.read(0, writable_bytes_of(key.bytes));
  if (answer.proof) key.proof = public_proof(*answer.proof);
  return key;
}

void Operation::add_entries(Outcome& outcome) {
  const DescribedPart listed = listing_->take();
  if (request_.kind == Kind::kListFiles) {
    for (const files::Entry& file : files_of(listed)) {
      outcome.entries.push_back({std::string(file.name), file.size});
    }
    return;
  }
  for (const auto& partition : partitions_of(listed.database).entries()) {
    outcome.entries.push_back({partition.value(), partition.record_count()});
  }
}

Outcome Operation::finish() {
  return without_retry([&] { return decode(); });
}

Outcome Operation::decode() {
  Outcome outcome;
  if (listing_) {
    add_entries(outcome);
    return outcome;
  }
  outcome.stats = lookup_->decode(
      [&](const v1::Manifest& manifest, const std::string& /*key*/, const Answer& answer) {
        if (outcome.keys.empty() && request_.kind != Kind::kPasswords) {
          outcome.columns = cell_names(manifest);
          outcome.has_json_records = manifest.table().record_format() == table::kJson;
        }
        if (!proofs_) {
          outcome.keys.push_back(outcome_of(answer));
        } else if (const std::optional<Answer> checked = proofs_->take(answer)) {
          outcome.keys.push_back(outcome_of(*checked));
        }
        if (!answer.unfit.empty() && !outcome.failure) {
          outcome.failure = {ErrorKind::kInput, printable(answer.unfit)};
        }
      });
  if (const std::optional<Error>& cause = outcome.stats.unfinished) {
    outcome.failure = {cause->kind(), printable(cause->what())};
    outcome.keys.resize(request_.keys.size(), {.error = "the look-up ended before this key"});
  }
  for (const std::string& liar : outcome.stats.liars) {
    outcome.warnings.push_back(
        printable(liar + " gave wrong replies; the answer is from the others"));
  }
  for (const auto& [server, reason] : outcome.stats.left_out) {
    outcome.warnings.push_back(printable(concat("did without ", server, ": ", reason)));
  }
  return outcome;
}

ClientError current_client_error() {
  try {
    throw;
  } catch (const Error& error) {
    return {static_cast<ClientError::Kind>(exit_code(error.kind())), printable(error.what())};
  } catch (const std::exception& error) {
    return {ClientError::Kind::kUnavailable, printable(error.what())};
  }
}

}  // namespace blindfetch::api
