// From decoded slots to the answers of keys. Whether this fails depends on those slots alone.
#pragma once

#include "client/core/lookup.h"
#include "schemes/api/scheme_client.h"

namespace blindfetch {

// The slots of one version of a database that some look-ups gave.
struct FetchedSlots {
  std::vector<SlotRun> runs;
  std::vector<size_t> run_of_key;
};

// Checks every run whole, and then answers the first keys, as many as have a run. A failure from
// here on may be the doing of what the replies hold, so none but the sink's own invites a retry.
void give_answers(const v1::Manifest& manifest, const Layout& layout, const FetchedSlots& fetched,
                  std::span<const std::string> keys, bool has_parties, const AnswerSink& sink);

}  // namespace blindfetch
