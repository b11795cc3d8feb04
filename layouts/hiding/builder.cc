#include "layouts/hiding/builder.h"

#include "layouts/table/slot_writer.h"

namespace blindfetch::hiding {

Builder::Builder(const OwnerSecret& secret, std::string label, table::BuildOptions options,
                 ThreadPool& pool)
    : secret_(secret),
      label_(std::move(label)),
      options_(std::move(options)),
      pool_(pool),
      sorter_(options_.sort_memory, options_.scratch_folder) {}

void Builder::add(const Digest& input, ByteView value) {
  constexpr size_t kKeysForEachThread = 1024;
  pending_.push_back({input, {value.begin(), value.end()}});
  pending_bytes_ += value.size();
  if (pending_.size() >= kKeysForEachThread * pool_.size() || pending_bytes_ >= 16 * kMiB) {
    seal_pending();
  }
}

void Builder::seal_pending() {
  pool_.run(pending_.size(), [&](size_t index, size_t /*worker*/) {
    Pending& key = pending_[index];
    const EntryKeys keys(secret_.oprf().evaluate(key.input), bytes_of(label_));
    const Bytes entry = keys.seal(key.value);
    key.home = keys.home();
    key.value.clear();
    table::append_cell(key.value, text_of(entry));
  });
  for (const Pending& key : pending_) sorter_.add({key.home, ++added_, {}, key.value});
  pending_.clear();
  pending_bytes_ = 0;
}

v1::Manifest Builder::finish(v1::Manifest manifest, const SlotSink& sink) {
  seal_pending();
  table::Grouped entries(options_.scratch_folder);
  sorter_.drain([&](const Entry& entry) { entries.add(entry.hash, entry.value); });
  options_.search_words = lookups_per_key(manifest);
  const table::Shape shape = table::shape_for(entries, options_).shape;
  table::require_held(shape);
  table::write_slots(entries, 1, shape, sink);

  manifest.clear_partitions();
  manifest.set_key_hash(std::string(kKeyHash));
  manifest.set_slots_per_lookup(shape.slots_per_lookup());
  if (manifest.has_hashes()) {
    manifest.mutable_hashes()->clear_home_slots();
  } else {
    manifest.mutable_table()->clear_home_slots();
    manifest.mutable_table()->set_record_bytes(entries.records.size());
  }
  v1::Hiding& hiding = *manifest.mutable_hiding();
  hiding.set_public_key(std::string(text_of(secret_.oprf().public_key())));
  hiding.set_label(label_);
  hiding.set_home_slots(shape.home_slots());
  return manifest;
}

}  // namespace blindfetch::hiding
