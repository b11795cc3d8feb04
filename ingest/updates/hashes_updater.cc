// Updates of the layout `hashes`.
#include "base/text.h"
#include "ingest/readers/hashes_import.h"
#include "ingest/readers/unpack.h"
#include "ingest/updates/stored_hashes.h"
#include "ingest/updates/updater.h"

namespace blindfetch {
namespace {

using hashes::Mixed;

void carry_over_hashes(const Database& database, Layer layer, hashes::Collector& collector) {
  for_each_stored_hash(database, [&](const Mixed& hash, uint64_t count) {
    collector.carry_over(layer, hash, count);
  });
}

std::optional<uint64_t> count_in(const Database& database, const Mixed& hash) {
  const v1::Manifest& manifest = database.manifest();
  return find_count(manifest, lookup_contents(database, first_slot(manifest, hash)), hash);
}

class HashesUpdater final : public Updater {
 public:
  HashesUpdater(const Snapshot& earlier, const BuildOptions& options,
                const std::filesystem::path& scratch_folder)
      : earlier_(earlier),
        options_(options),
        algorithm_(hashes::algorithm_of(earlier.base->manifest())),
        whole_settings_(options.for_table(scratch_folder)),
        delta_settings_(whole_settings_) {
    if (options.any_for_tables()) {
      fail(ErrorKind::kInput,
           "an update of hashes takes no option but --slot-size, --encoding and --on-duplicate");
    }
    if (const v1::Manifest& base = earlier.base->manifest();
        base.record_count() > 0 && !base.has_update_data()) {
      fail(ErrorKind::kInput,
           "release 0.1 kept too little of each hash to move it to another slot; build the list "
           "once more, and it can then be updated");
    }
    delta_settings_.is_delta = true;
    delta_settings_.slot_size = delta_settings_.batch_keys = 0;
  }

  uint64_t read(const Changes& changes, std::ostream& notices) override {
    hashes::Collector collector(delta_settings_, algorithm_);
    if (changes.upserts) {
      InputStream input(File::open(*changes.upserts));
      open_as_text(input, options_.encoding, {{}, &notices});
      naming_input(input.name(), [&] {
        read_hashes(input, [&](ByteView hash, uint64_t count, uint64_t line) {
          if (hash.size() != algorithm_.bytes) fail_at_line(line, wrong_length(to_hex(hash)));
          collector.add(hash, count, line);
        });
      });
    }
    if (changes.deletes) {
      // A line of the list itself will do too.
      read_deletes(*changes.deletes, options_, notices, [&](std::string_view key, uint64_t line) {
        Bytes hash = hashes::parse_hash(trim_ascii(key.substr(0, key.find(':'))));
        if (hash.size() != algorithm_.bytes) hash = hashes::parse_hash(trim_ascii(key));
        if (hash.size() != algorithm_.bytes) throw UnfitKey(wrong_length(key));
        collector.add(hash, 0, line);
      });
    }
    changes_ = naming_input(changes.upserts.value_or("the list"), [&] { return collector.sort(); });
    return changes_.bytes;
  }

  std::optional<Updated> write_delta(v1::Delta totals, DatabaseWriter& writer) override {
    hashes::Builder builder(delta_settings_, algorithm_);
    KeyCounts counts;
    bool is_any = false;
    for_each_change([&](const Mixed& hash, uint64_t after) {
      const uint64_t in_base = count_in(*earlier_.base, hash).value_or(0);
      const uint64_t before =
          earlier_.delta ? count_in(*earlier_.delta, hash).value_or(in_base) : in_base;
      counts.add(before > 0, after > 0);
      if (before == after) return;
      is_any = true;
      builder.carry_over(Layer::kChange, hash,
                         after == in_base ? std::nullopt : std::optional(after));
    });
    if (!is_any) return Updated{earlier_.top().manifest(), counts, false};
    if (earlier_.delta) carry_over_hashes(*earlier_.delta, Layer::kDelta, builder);
    Built built = builder.finish(std::bind_front(&DatabaseWriter::add, &writer));
    totals.set_record_count(totals.record_count() + counts.added - counts.removed);
    *built.manifest.mutable_delta() = std::move(totals);
    return Updated{writer.finish(built), counts};
  }

  Updated write_whole(DatabaseWriter& writer) override {
    hashes::Builder builder(whole_settings_, algorithm_);
    for_each_change([&](const Mixed& hash, uint64_t count) {
      builder.carry_over(Layer::kChange, hash, count);
    });
    if (earlier_.delta) carry_over_hashes(*earlier_.delta, Layer::kDelta, builder);
    carry_over_hashes(*earlier_.base, Layer::kBase, builder);
    const Built built = builder.finish(std::bind_front(&DatabaseWriter::add, &writer));
    return {writer.finish(built), builder.counts()};
  }

 private:
  std::string wrong_length(std::string_view text) const {
    return concat(quote(text), " is not a hash of ", 2 * algorithm_.bytes,
                  " hex digits, as this database's ", algorithm_.name, " hashes are");
  }

  // Visits each changed hash with its new count, which is zero if it is deleted.
  void for_each_change(const CountVisitor& visit) const {
    changes_.for_each([&](uint64_t home, ByteView entry) {
      hashes::for_each_entry(
          entry, [&](ByteView fingerprint, uint64_t count) { visit({home, fingerprint}, count); });
    });
  }

  const Snapshot& earlier_;
  BuildOptions options_;
  hashes::Algorithm algorithm_;
  table::BuildOptions whole_settings_;
  table::BuildOptions delta_settings_;
  hashes::Sorted changes_{Spool(), Spool()};
};

}  // namespace

std::unique_ptr<Updater> make_hashes_updater(const Snapshot& earlier, const BuildOptions& options,
                                             const std::filesystem::path& scratch_folder) {
  return std::make_unique<HashesUpdater>(earlier, options, scratch_folder);
}

}  // namespace blindfetch
