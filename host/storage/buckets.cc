#include "host/storage/buckets.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "crypto/secret_random.h"
#include "layouts/batch/code.h"
#include "layouts/entry_sorter.h"

namespace blindfetch {
namespace {

constexpr size_t kBucketSortMemory = 32 * kMiB;
constexpr uint64_t kSlotsAtOnce = 4096;
constexpr uint64_t kSlotPieceBytes = 64 * kKiB;

// Reads slots from front to back. A slot comes in pieces, since it may be too large to hold.
class SlotPieceReader {
 public:
  SlotPieceReader(const ByteSource& slots, uint64_t slot_size)
      : slots_(slots), slot_size_(slot_size) {}

  // Calls visit(offset in the slot, piece) for each piece of the next slot.
  template <class Visit>
  void read_slot(Visit visit) {
    for (uint64_t done = 0; done < slot_size_;) {
      if (unread_.empty()) {
        buffer_.resize(std::min(kSlotPieceBytes, slots_.size - offset_));
        slots_.read(offset_, buffer_);
        offset_ += buffer_.size();
        unread_ = buffer_;
      }
      const ByteView piece = unread_.first(std::min<uint64_t>(unread_.size(), slot_size_ - done));
      visit(done, piece);
      unread_ = unread_.subspan(piece.size());
      done += piece.size();
    }
  }

  // Returns whether the next slot is all zeros.
  bool read_padding() {
    uint8_t bits = 0;
    read_slot([&](uint64_t /*offset*/, ByteView piece) {
      for (const uint8_t byte : piece) bits |= byte;
    });
    return bits == 0;
  }

 private:
  const ByteSource& slots_;
  uint64_t slot_size_;
  uint64_t offset_ = 0;
  Bytes buffer_;
  ByteView unread_;
};

// A hash of a set of slots that does not depend on their order: the XOR of a keyed hash of each
// slot and its index. Whoever made the file did not know the key, and so cannot make terms cancel.
class SlotSetHash {
 public:
  explicit SlotSetHash(const Digest& key) : key_(key) {}

  void add_next(SlotPieceReader& reader, uint64_t index) {
    hash_.add(key_);
    hash_.add(bytes_of(std::array{index}));
    reader.read_slot([&](uint64_t /*offset*/, ByteView piece) { hash_.add(piece); });
    xor_into(sum_, hash_.finish());
  }

  const Digest& sum() const { return sum_; }

 private:
  Digest key_;
  Sha256 hash_;
  Digest sum_{};
};

}  // namespace

void write_buckets(const v1::Manifest& manifest, const ByteSource& slots,
                   const std::filesystem::path& scratch_folder,
                   const std::function<void(ByteView)>& sink) {
  const batch::Code code(manifest);
  const uint64_t positions = bucket_slots(manifest);
  Progress progress("filling buckets", 6 * slots.size);
  const Bytes zeros(kSlotPieceBytes);
  uint64_t written = 0;
  const auto pad_to = [&](uint64_t offset) {
    while (written < offset) {
      const uint64_t size = std::min(kSlotPieceBytes, offset - written);
      sink(ByteView(zeros).first(size));
      written += size;
    }
  };
  for (size_t third = 0; third < 3; ++third) {
    // Each piece is sorted by its offset in the buckets.
    EntrySorter sorter(kBucketSortMemory, scratch_folder);
    SlotPieceReader reader(slots, manifest.slot_size());
    std::vector<uint64_t> indices;
    std::vector<batch::Place> places;
    for (uint64_t first = 0; first < manifest.slot_count(); first += indices.size()) {
      indices.resize(std::min(kSlotsAtOnce, manifest.slot_count() - first));
      std::iota(indices.begin(), indices.end(), first);
      places.resize(indices.size());
      code.places_in(third, indices, places);
      for (const batch::Place& place : places) {
        const uint64_t start = ((place.bucket * positions) + place.position) * manifest.slot_size();
        reader.read_slot([&](uint64_t offset, ByteView piece) {
          sorter.add({start + offset, start + offset, {}, piece});
          progress.advance(piece.size());
        });
      }
    }
    sorter.drain([&](const Entry& entry) {
      pad_to(entry.hash);
      sink(entry.value);
      written += entry.value.size();
      progress.advance(entry.value.size());
    });
  }
  pad_to(all_bucket_bytes(manifest));
}

std::optional<std::string> find_bucket_damage(const v1::Manifest& manifest, const ByteSource& slots,
                                              const ByteSource& buckets, Progress& progress) {
  const batch::Code code(manifest);
  const uint64_t positions = bucket_slots(manifest);
  const uint64_t third_buckets = manifest.batch().buckets() / 3;
  const Digest key = fresh_public_seed();
  SlotSetHash originals(key);
  SlotPieceReader slot_reader(slots, manifest.slot_size());
  for (uint64_t slot = 0; slot < manifest.slot_count(); ++slot) {
    originals.add_next(slot_reader, slot);
  }
  SlotPieceReader reader(buckets, manifest.slot_size());
  for (uint64_t start = 0; start < 3 * third_buckets; start += third_buckets) {
    SlotSetHash copies(key);
    for (uint64_t bucket = start; bucket < start + third_buckets; ++bucket) {
      for (uint64_t first = 0; first < positions; first += kSlotsAtOnce) {
        const uint64_t count = std::min(kSlotsAtOnce, positions - first);
        for (const std::optional<uint64_t>& slot : code.slots_from({bucket, first}, count)) {
          if (slot) {
            copies.add_next(reader, *slot);
          } else if (!reader.read_padding()) {
            return concat("in the padding of bucket ", bucket);
          }
        }
        progress.advance(count * manifest.slot_size());
      }
    }
    if (copies.sum() != originals.sum()) {
      return concat("in one of the buckets ", start, " to ", start + third_buckets - 1);
    }
  }
  return std::nullopt;
}

}  // namespace blindfetch
