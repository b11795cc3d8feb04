#include "layouts/hiding/reader.h"

#include <algorithm>

#include "base/error.h"
#include "layouts/table/record_reader.h"

namespace blindfetch::hiding {

Reader::Reader(const v1::Manifest& manifest) : manifest_(manifest) {
  if (manifest.key_hash() != kKeyHash) refuse_unknown("key hash", manifest.key_hash());
  if (!manifest.table().compression().empty()) {
    refuse_unknown("compression of hidden records", manifest.table().compression());
  }
  const v1::Hiding& hiding = manifest.hiding();
  if (hiding.public_key().size() != voprf::kElementBytes || hiding.label().size() != kLabelBytes ||
      manifest.catalog_bytes() != 0) {
    refuse_inconsistent("its records are hidden in no known way");
  }
  if (contents_bytes(manifest) <= table::kSlotHeaderBytes || hiding.home_slots() == 0 ||
      hiding.home_slots() > manifest.slot_count()) {
    refuse_inconsistent("its keys have no slots");
  }
  if (lookup_bytes(manifest) > table::kMaxHeldBytes) {
    refuse_inconsistent("its look-ups are too large");
  }
}

// A key that is fit for a delta and not for its base has no output there, and any slot will do.
uint64_t Reader::locate(const Digest& input) const {
  const voprf::Output* output = outputs_->find(input);
  const EntryKeys keys(output != nullptr ? *output : voprf::Output(1),
                       bytes_of(manifest_.hiding().label()));
  return std::min(home_slot(keys.home(), manifest_.hiding().home_slots()),
                  manifest_.slot_count() - manifest_.slots_per_lookup());
}

void Reader::for_each_entry(const ByteSource& contents,
                            const std::function<void(ByteView)>& visit) const {
  table::RecordReader reader(contents_bytes(manifest_) - table::kSlotHeaderBytes);
  const auto take = [&](ByteView slots) {
    reader.add(slots);
    for (std::string_view entry; reader.next({&entry, 1});) {
      if (entry.size() <= kEntryOverheadBytes) table::malformed();
      visit(bytes_of(entry));
    }
  };
  contents.for_each_piece(take, round_up(kMiB, contents_bytes(manifest_)));
}

void Reader::check_slots(const ByteSource& contents) const {
  for_each_entry(contents, [](ByteView /*entry*/) {});
}

std::optional<Bytes> Reader::find(const Digest& input, const ByteSource& contents) const {
  const voprf::Output* output = outputs_->find(input);
  if (output == nullptr) refuse_inconsistent("its delta and its base read keys differently");
  const EntryKeys keys(*output, bytes_of(manifest_.hiding().label()));
  std::optional<Bytes> value;
  bool has_tag = false;
  for_each_entry(contents, [&](ByteView entry) {
    if (value || !std::ranges::equal(entry.first(kTagBytes), keys.tag())) return;
    has_tag = true;
    value = keys.open(entry);
  });
  if (has_tag && !value) {
    fail(ErrorKind::kVerification,
         "a hidden record was tampered with; do not retry, since asking again could show the "
         "server which key it was");
  }
  return value;
}

}  // namespace blindfetch::hiding
