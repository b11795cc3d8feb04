// Fetching one batch of look-ups, on one stream with each party.
#pragma once

#include "client/core/plan.h"

namespace blindfetch {

// The replies to a batch, kept until the connections have closed.
struct FetchedBatch {
  size_t lookups;
  std::vector<std::optional<ByteSource>> replies;  // of each party that answered
  Decoder decoder;
};

// What a look-up keeps for one party, across all its batches.
struct PartyReplies {
  std::unique_ptr<ByteStore> store;
  Traffic traffic;  // of failed streams too
};

// Sends one batch's queries and collects the replies. Where the scheme has a handshake, no party is
// sent a query until all that remain have finished it.
class BatchFetch {
 public:
  // Draws fresh secrets for the keys, and starts a stream with each party that is present.
  // Throws, and starts none, if too few are. `way` is the plan's choice, or that one's `batch`.
  // `replies` has an item for each party. It and `plan` must outlive the fetch. `if_current` is as
  // in Open.
  BatchFetch(Parties& parties, const Plan& plan, const Candidate& way,
             std::span<const uint64_t> first_slots, std::span<PartyReplies> replies,
             const std::string& if_current = "");
  BatchFetch(const BatchFetch&) = delete;
  BatchFetch& operator=(const BatchFetch&) = delete;
  // Cancels the streams that are still open, and adds up the traffic.
  ~BatchFetch();

  // Returns the replies once the streams have ended. It leaves out parties that fail or lag, and
  // throws if too few remain.
  std::optional<FetchedBatch> advance();

 private:
  Parties& parties_;
  size_t needed_;
  size_t lookups_;
  std::span<PartyReplies> replies_;
  std::shared_ptr<QueryBatch> batch_;
  std::vector<std::shared_ptr<FetchCall>> calls_;  // null for a party that was not present
  std::vector<uint64_t> starts_;                   // of this batch in each party's store
  std::optional<Round> handshakes_;
  std::optional<Round> queries_;
};

}  // namespace blindfetch
