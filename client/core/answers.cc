#include "client/core/answers.h"

#include <algorithm>

#include "base/progress.h"

namespace blindfetch {
namespace {

constexpr const char* kNoRetry =
    "; do not retry, since asking again could show the server which key it was";

// Returns a run's slots, less any padding past the end of the database.
ByteSource slots_of(const SlotRun& run, const v1::Manifest& manifest) {
  const uint64_t size = manifest.slot_size();
  return run.bytes.slice(0,
                         std::min(run.bytes.size / size, manifest.slot_count() - run.first) * size);
}

void check_runs(const v1::Manifest& manifest, const Layout& layout, std::span<const SlotRun> runs,
                bool has_parties) {
  uint64_t total = 0;
  for (const SlotRun& run : runs) total += run.bytes.size;
  Progress progress("checking", total);
  for (const SlotRun& run : runs) {
    const ByteSource slots = slots_of(run, manifest);
    SlotVerifier verifier(run.first, manifest.slot_size());
    slots.for_each_piece([&](ByteView piece) {
      verifier.add(piece);
      progress.advance(piece.size());
    });
    if (verifier.first_damaged()) {
      fail(ErrorKind::kVerification, "the reply failed its check: ",
           has_parties ? "more parties are wrong than the others can correct"
                       : "the server's data is damaged or was tampered with",
           kNoRetry);
    }
    layout.check_slots(run.first, slot_contents(slots, manifest.slot_size()));
  }
}

}  // namespace

void give_answers(const v1::Manifest& manifest, const Layout& layout, const FetchedSlots& fetched,
                  std::span<const std::string> keys, bool has_parties, const AnswerSink& sink) try {
  check_runs(manifest, layout, fetched.runs, has_parties);
  if (!keys.empty() && std::ranges::none_of(keys, [&](const std::string& key) {
        return layout.key_fault(key).empty();
      })) {
    fail(ErrorKind::kInput, layout.key_fault(keys[0]));
  }
  for (size_t i = 0; i < fetched.run_of_key.size(); ++i) {
    Answer answer{.unfit = layout.key_fault(keys[i])};
    if (answer.unfit.empty()) {
      const ByteSource slots =
          fetched.runs[fetched.run_of_key[i]].lookup_at(manifest, layout.locate(keys[i]));
      answer = layout.resolve(keys[i], slot_contents(slots, manifest.slot_size()));
    }
    sink(manifest, keys[i], answer);
  }
} catch (const std::bad_alloc&) {
  fail(ErrorKind::kVerification, "what the server sent does not fit in memory", kNoRetry);
}

}  // namespace blindfetch
