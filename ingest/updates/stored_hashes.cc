#include "ingest/updates/stored_hashes.h"

#include "base/progress.h"
#include "ingest/updates/updater.h"
#include "layouts/hashes/collector.h"

namespace blindfetch {
namespace {

// Reads the entries' inputs to `home_slot`, in their order.
class HomeReader {
 public:
  explicit HomeReader(const Database& database)
      : rises_(database.update_data()),
        dropped_(hashes::dropped_home_bits(database.manifest().has_delta(),
                                           database.manifest().has_batch())) {}

  uint64_t next() {
    for (uint32_t shift = 0; shift < 64; shift += 7) {
      const uint8_t byte = next_byte();
      home_ += uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return home_ << dropped_;
    }
    refuse_inconsistent("its data for updates is malformed");
  }

 private:
  uint8_t next_byte() {
    if (offset_ == rises_.size) refuse_inconsistent("its data for updates is too short");
    if (offset_ % kMiB == 0) {
      piece_ = rises_.slice(offset_, std::min(kMiB, rises_.size - offset_)).all();
    }
    return piece_[offset_++ % kMiB];
  }

  ByteSource rises_;
  uint32_t dropped_;
  Bytes piece_;
  uint64_t offset_ = 0;
  uint64_t home_ = 0;
};

}  // namespace

void for_each_stored_hash(const Database& database, const CountVisitor& visit) {
  const v1::Manifest& manifest = database.manifest();
  Progress progress("reading the hashes", manifest.record_count());
  HomeReader homes(database);
  uint64_t entries = 0;
  hashes::for_each_entry(manifest, slot_contents(database.slots(), manifest),
                         [&](ByteView fingerprint, uint64_t count) {
                           visit({homes.next(), fingerprint}, count);
                           progress.advance(1);
                           ++entries;
                         });
  require_all_read(manifest, entries);
}

}  // namespace blindfetch
