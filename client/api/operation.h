// One request of any kind that the installed interfaces have, from its keys to results that hold
// their own bytes. It does no I/O.
#pragma once

#include "client/core/answers.h"
#include "client/core/proofs.h"
#include "client/core/survey.h"
#include "client/include/blindfetch/client.h"

namespace blindfetch::api {

struct Request {
  // The first six are in the order of blindfetch_kind. The last two are keys, for a caller that can
  // take only one form of answer.
  enum class Kind : uint8_t {
    kKeys,
    kPrefixes,
    kPasswords,
    kProofs,
    kListFiles,
    kListPartitions,
    kRecords,
    kBytes,
  };

  Kind kind = Kind::kKeys;
  std::vector<std::string> keys;
  std::optional<std::string> after;  // for prefixes
  TrustedHead head;                  // for proofs
};

struct KeyOutcome {
  std::string error;  // why it has no answer, or empty
  bool found = false;
  std::vector<Record> records;
  uint64_t too_many = 0;
  std::optional<std::string> more_after;
  std::string bytes;
  uint64_t count = 0;  // of a password, which has no records
  std::optional<InclusionProof> proof;
};

struct Outcome {
  std::vector<KeyOutcome> keys;
  std::vector<std::string> columns;
  bool has_json_records = false;
  std::vector<ListEntry> entries;
  LookupStats stats;
  std::vector<std::string> warnings;  // a line for each party that lied or was left out
  std::optional<Error> failure;       // if any key has an error
};

class Operation {
 public:
  // Takes only names and the time from `driver`, which must outlive it. Throws kInput for a request
  // that is malformed, and kVerification for a tree head that its log did
  // not sign.
  Operation(const Driver& driver, LookupOptions options, Request request);
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;

  Task& task();

  // Returns the results, once the task has finished. It does and throws as Lookup::decode.
  Outcome finish();

 private:
  // Its keys may be passwords.
  struct WipedRequest : Request {
    explicit WipedRequest(Request request) : Request(std::move(request)) {}
    WipedRequest(const WipedRequest&) = delete;
    WipedRequest& operator=(const WipedRequest&) = delete;
    ~WipedRequest() {
      for (std::string& key : keys) wipe(key.data(), key.size());
    }
  };

  void configure();
  Outcome decode();
  void add_entries(Outcome& outcome);
  KeyOutcome outcome_of(const Answer& answer) const;

  LookupOptions options_;
  WipedRequest request_;
  std::optional<ProofCheck> proofs_;
  std::unique_ptr<Lookup> lookup_;  // it has one of these two
  std::unique_ptr<Listing> listing_;
};

// Returns what `work` makes of a look-up's results. Its failure may be caused by what the replies
// held, so unless it is an Error it becomes one of kVerification, which invites no retry.
template <class Work>
auto without_retry(const Work& work) {
  try {
    return work();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    fail(ErrorKind::kVerification, "what the server sent cannot be held: ", error.what(), kNoRetry);
  }
}

// Returns the error that a caller should see for the exception that is being handled.
ClientError current_client_error();

}  // namespace blindfetch::api
