#include "ingest/updates/updater.h"

#include "base/input/line_reader.h"
#include "ingest/readers/unpack.h"

namespace blindfetch {

void read_deletes(const std::string& path, const BuildOptions& options, std::ostream& notices,
                  const std::function<void(std::string_view, uint64_t)>& visit) {
  InputStream input(File::open(path));
  open_as_text(input, options.encoding, {{}, &notices});
  naming_input(input.name(), [&] {
    for (LineReader lines(input); lines.next_filled();) {
      try {
        visit(lines.line(), lines.number());
      } catch (const UnfitKey& unfit) {
        fail_at_line(lines.number(), unfit.what());
      }
    }
  });
}

void require_all_read(const v1::Manifest& manifest, uint64_t records) {
  if (records == manifest.record_count()) return;
  refuse_inconsistent(
      concat("it counts ", manifest.record_count(), " records, and ", records, " were found"));
}

ByteSource lookup_contents(const Database& database, uint64_t first_slot) {
  const v1::Manifest& manifest = database.manifest();
  const ByteSource slots =
      database.slots().slice(first_slot * manifest.slot_size(), lookup_bytes(manifest));
  return slot_contents(ByteSource::holding(slots.all()), manifest);
}

}  // namespace blindfetch
