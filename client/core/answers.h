// From decoded slots to the answers of keys. Whether this fails depends on those slots alone.
#pragma once

#include "client/core/lookup.h"
#include "schemes/api/scheme_client.h"

namespace blindfetch {

inline constexpr const char* kNoRetry =
    "; do not retry, since asking again could show the server which key it was";

// The slots of a base or a delta that some look-ups gave. A run is consecutive slots.
struct FetchedSlots {
  const v1::Manifest& manifest;
  const Layout& layout;
  std::vector<SlotRun> runs;
  std::vector<size_t> run_of_key;         // for each look-up that was made, an index into `runs`
  std::vector<ScatteredSlots> scattered;  // further slots, which are only checked
};

// Checks every slot, and then gives `sink` the answers of the first keys, as many as have their
// runs. `parts` are the base, and then any delta, which must have the runs of all the keys. A key
// stands in `keys` once for each of its look-ups. `partition` is the one that was asked for, in
// normal form. Throws kVerification for damage, and kInput if every key is unfit. A failure here
// may be caused by what the replies hold, so none but the sink's own invites a retry. `has_parties`
// says that there were several servers, for the message.
void give_answers(std::span<const FetchedSlots> parts, std::span<const std::string> keys,
                  const std::optional<std::string>& partition, bool has_parties,
                  const AnswerSink& sink);

}  // namespace blindfetch
