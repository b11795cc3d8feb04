#include "host/storage/slot_signatures.h"

#include <algorithm>

#include "layouts/signing/slots.h"
#include "layouts/slot_verifier.h"

namespace blindfetch {
namespace {

// Threads take slots in runs of about this size, and wait for each other after this many runs each.
constexpr uint64_t kSignedRunBytes = 64 * kKiB;
constexpr uint64_t kRunsForEachThread = 32;

uint64_t slots_in_run(const v1::Manifest& manifest) {
  return divide_up(kSignedRunBytes, manifest.slot_size());
}

// Copies the signatures of some slots into the piece of them that starts at `offset`.
void put_signatures(std::span<const ed25519::Signature> signatures, uint64_t slot_size,
                    uint64_t offset, ByteSpan piece) {
  const uint64_t end = offset + piece.size();
  for (uint64_t slot = offset / slot_size; slot * slot_size < end; ++slot) {
    const uint64_t start = ((slot + 1) * slot_size) - kSlotSignatureBytes;
    for (uint64_t at = std::max(start, offset); at < std::min(start + kSlotSignatureBytes, end);
         ++at) {
      piece[at - offset] = signatures[slot].at(at - start);
    }
  }
}

}  // namespace

void sign_slots(const v1::Manifest& manifest, const ByteSource& slots,
                const ed25519::SigningKey& key, ThreadPool& pool,
                const std::function<void(ByteView)>& sink) {
  const uint64_t size = manifest.slot_size();
  Progress progress("signing", manifest.slot_count());
  std::vector<Sha256> hashes(pool.size());
  std::vector<ed25519::Signature> signatures;
  Bytes piece;
  for (uint64_t first = 0; first < manifest.slot_count(); first += signatures.size()) {
    signatures.resize(std::min(slots_in_run(manifest) * kRunsForEachThread * pool.size(),
                               manifest.slot_count() - first));
    pool.run(signatures.size(), [&](size_t i, size_t worker) {
      slots.slice((first + i) * size, contents_bytes(manifest)).for_each_piece([&](ByteView part) {
        hashes[worker].add(part);
      });
      signatures[i] =
          key.sign(signing::slot_message(manifest.signing(), first + i, hashes[worker].finish()));
    });
    for (uint64_t done = 0; done < signatures.size() * size; done += piece.size()) {
      piece.resize(std::min(kMiB, (signatures.size() * size) - done));
      slots.read((first * size) + done, piece);
      put_signatures(signatures, size, done, piece);
      sink(piece);
    }
    progress.advance(signatures.size());
  }
}

std::optional<uint64_t> find_unsigned_slot(const v1::Manifest& manifest, const ByteSource& slots,
                                           ThreadPool& pool, Progress& progress) {
  const uint64_t size = manifest.slot_size();
  const uint64_t each = slots_in_run(manifest);
  std::vector<std::optional<uint64_t>> found;
  for (uint64_t first = 0; first < manifest.slot_count(); first += found.size() * each) {
    const uint64_t left = manifest.slot_count() - first;
    found.resize(std::min(kRunsForEachThread * pool.size(), divide_up(left, each)));
    pool.run(found.size(), [&](size_t run, size_t /*worker*/) {
      const uint64_t start = first + (run * each);
      SlotVerifier verifier(manifest, start);
      slots.slice(start * size, std::min(each, manifest.slot_count() - start) * size)
          .for_each_piece([&](ByteView piece) { verifier.add(piece); });
      found[run] = verifier.first_damaged();
    });
    for (const std::optional<uint64_t>& slot : found) {
      if (slot) return slot;
    }
    progress.advance(std::min(found.size() * each, left) * size);
  }
  return std::nullopt;
}

}  // namespace blindfetch
