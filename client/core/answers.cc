#include "client/core/answers.h"

#include <algorithm>

#include "base/progress.h"

namespace blindfetch {
namespace {

// Returns a run's slots, less any padding past the end of the database.
ByteSource slots_of(const SlotRun& run, const v1::Manifest& manifest) {
  const uint64_t size = manifest.slot_size();
  return run.bytes.slice(0,
                         std::min(run.bytes.size / size, manifest.slot_count() - run.first) * size);
}

void check_slots(const v1::Manifest& manifest, const Layout& layout, const FetchedSlots& fetched,
                 bool has_parties) {
  const auto check = [&](const SlotRun& run, Progress* progress) {
    const ByteSource slots = slots_of(run, manifest);
    SlotVerifier verifier(run.first, manifest.slot_size());
    slots.for_each_piece([&](ByteView piece) {
      verifier.add(piece);
      if (progress != nullptr) progress->advance(piece.size());
    });
    if (verifier.first_damaged()) {
      fail(ErrorKind::kVerification, "the reply failed its check: ",
           has_parties ? "more parties are wrong than the others can correct"
                       : "the server's data is damaged or was tampered with",
           kNoRetry);
    }
    layout.check_slots(run.first, slot_contents(slots, manifest.slot_size()));
  };
  for (const ScatteredSlots& for_each_slot : fetched.scattered) {
    for_each_slot([&](const SlotRun& slot) { check(slot, nullptr); });
  }
  uint64_t total = 0;
  for (const SlotRun& run : fetched.runs) total += run.bytes.size;
  Progress progress("checking", total);
  for (const SlotRun& run : fetched.runs) check(run, &progress);
}

}  // namespace

void give_answers(const v1::Manifest& manifest, const Layout& layout, const FetchedSlots& fetched,
                  std::span<const std::string> keys, bool has_parties, const AnswerSink& sink) {
  check_slots(manifest, layout, fetched, has_parties);
  if (!keys.empty() && std::ranges::none_of(keys, [&](const std::string& key) {
        return layout.key_fault(key).empty();
      })) {
    fail(ErrorKind::kInput, layout.key_fault(keys[0]));
  }
  const size_t parts = lookups_per_key(manifest);
  for (size_t i = 0; i + parts <= fetched.run_of_key.size(); i += parts) {
    Answer answer{.unfit = layout.key_fault(keys[i])};
    if (answer.unfit.empty()) {
      std::vector<ByteSource> contents;
      for (size_t part = 0; part < parts; ++part) {
        const SlotRun& run = fetched.runs[fetched.run_of_key[i + part]];
        contents.push_back(slot_contents(run.lookup_at(manifest, layout.locate_part(keys[i], part)),
                                         manifest.slot_size()));
      }
      answer = layout.resolve_parts(keys[i], contents);
    }
    sink(manifest, keys[i], answer);
  }
}

}  // namespace blindfetch
