#include "client/core/answers.h"

#include <algorithm>

#include "base/progress.h"
#include "layouts/slot_verifier.h"
#include "layouts/table/partitions.h"
#include "proto/version.h"

namespace blindfetch {
namespace {

// Returns a run's slots, less any padding past the end of the database.
ByteSource slots_of(const SlotRun& run, const v1::Manifest& manifest) {
  const uint64_t size = manifest.slot_size();
  return run.bytes.slice(0,
                         std::min(run.bytes.size / size, manifest.slot_count() - run.first) * size);
}

// The version is a hash of all the slots, which is far quicker to check than their signatures.
bool are_intact(const v1::Manifest& manifest, uint64_t first, const ByteSource& slots,
                Progress* progress) {
  const bool goes_by_version = manifest.has_signing() && slots.size == database_bytes(manifest);
  Sha256 version;
  SlotVerifier verifier(manifest, first);
  slots.for_each_piece([&](ByteView piece) {
    if (goes_by_version) {
      version.add(piece);
    } else {
      verifier.add(piece);
    }
    if (progress != nullptr) progress->advance(piece.size());
  });
  return goes_by_version ? finish_version(version, manifest) == manifest.version()
                         : !verifier.first_damaged();
}

void check_slots(const FetchedSlots& fetched, bool has_parties) {
  const v1::Manifest& manifest = fetched.manifest;
  const auto check = [&](const SlotRun& run, Progress* progress) {
    const ByteSource slots = slots_of(run, manifest);
    if (!are_intact(manifest, run.first, slots, progress)) {
      fail(ErrorKind::kVerification, "the reply failed its check: ",
           has_parties ? "more parties are wrong than the others can correct"
                       : "the server's data is damaged or was tampered with",
           kNoRetry);
    }
    fetched.layout.check_slots(run.first, slot_contents(slots, manifest));
  };
  for (const ScatteredSlots& for_each_slot : fetched.scattered) {
    for_each_slot([&](const SlotRun& slot) { check(slot, nullptr); });
  }
  uint64_t total = 0;
  for (const SlotRun& run : fetched.runs) total += run.bytes.size;
  Progress progress("checking", total);
  for (const SlotRun& run : fetched.runs) check(run, &progress);
}

// Returns the contents of each look-up of the key that stands at `place`.
std::vector<ByteSource> contents_of(const FetchedSlots& fetched, std::string_view key,
                                    size_t place) {
  std::vector<ByteSource> contents;
  for (size_t part = 0; part < lookups_per_key(fetched.manifest); ++part) {
    const SlotRun& run = fetched.runs[fetched.run_of_key.at(place + part)];
    contents.push_back(slot_contents(
        run.lookup_at(fetched.manifest, fetched.layout.locate_part(key, part)), fetched.manifest));
  }
  return contents;
}

Answer answer_of(std::span<const FetchedSlots> parts, std::string_view key, size_t place,
                 const std::optional<std::string>& partition) {
  const FetchedSlots& base = parts[0];
  if (parts.size() == 1) return base.layout.resolve_parts(key, contents_of(base, key, place));
  const FetchedSlots& delta = parts[1];
  Answer answer = delta.layout.resolve_over(key, contents_of(delta, key, place)[0], base.layout,
                                            contents_of(base, key, place)[0]);
  // One delta serves all the partitions.
  if (partition) table::PartitionColumn(delta.manifest.table()).narrow(answer, *partition);
  return answer;
}

}  // namespace

void give_answers(std::span<const FetchedSlots> parts, std::span<const std::string> keys,
                  const std::optional<std::string>& partition, bool has_parties,
                  const AnswerSink& sink) {
  for (const FetchedSlots& part : parts) check_slots(part, has_parties);
  const Layout& layout = parts.back().layout;
  if (!keys.empty() && std::ranges::none_of(keys, [&](const std::string& key) {
        return layout.key_fault(key).empty();
      })) {
    fail(ErrorKind::kInput, layout.key_fault(keys[0]));
  }
  const size_t each = lookups_per_key(parts[0].manifest);
  const auto for_each_answer = [&](const AnswerSink& take) {
    for (size_t i = 0; i + each <= parts[0].run_of_key.size(); i += each) {
      Answer answer{.unfit = layout.key_fault(keys[i])};
      if (answer.unfit.empty()) answer = answer_of(parts, keys[i], i, partition);
      take(parts[0].manifest, keys[i], answer);
    }
  };
  // Only its own key can check a hidden record, and none may fail once others have been given.
  if (parts[0].manifest.has_hiding()) for_each_answer([](const auto&... /*dropped*/) {});
  for_each_answer(sink);
}

}  // namespace blindfetch
