#include "ingest/hidden_records.h"

#include "host/storage/database_writer.h"
#include "ingest/sealed_source.h"
#include "ingest/updates/stored_hashes.h"
#include "ingest/updates/stored_table.h"
#include "layouts/hiding/builder.h"
#include "proto/parse.h"

namespace blindfetch {
namespace {

ByteSource joined(ByteSource first, const ByteSource& second) {
  const uint64_t size = first.size + second.size;
  return {size, [first = std::move(first), second](uint64_t offset, ByteSpan into) {
            const size_t front = std::min(into.size(), first.size - std::min(first.size, offset));
            if (front > 0) first.read(offset, into.first(front));
            if (front < into.size()) second.read(offset + front - first.size, into.subspan(front));
          }};
}

// A key's value is its records as the table stores them, which lie together.
void add_table(const Database& plain, hiding::Builder& builder) {
  std::string key;
  Bytes records;
  const auto close = [&] {
    if (!records.empty()) builder.add(hiding::input_of(bytes_of(key)), records);
    records.clear();
  };
  StoredTable(plain).for_each_record([&](std::string_view its, table::StoredCells cells) {
    if (its != key) {
      close();
      key = its;
    }
    for (const std::string_view cell : cells) table::append_cell(records, cell);
  });
  close();
}

v1::Manifest add_entries(const Database& plain, hiding::Builder builder, DatabaseWriter& writer) {
  if (plain.manifest().has_hashes()) {
    for_each_stored_hash(plain, [&](const hashes::Mixed& hash, uint64_t count) {
      builder.add(hashes::hidden_input(hash), hashes::hidden_value(count));
    });
  } else {
    add_table(plain, builder);
  }
  return builder.finish(plain.manifest(), std::bind_front(&DatabaseWriter::add, &writer));
}

// What is sealed is the data, the manifest, and the manifest's size in 8 bytes.
ByteSource sealed_form(const Database& plain, Secret<uint8_t> key) {
  Bytes end;
  append(end, bytes_of(plain.manifest().SerializeAsString()));
  append_le<uint64_t>(end, end.size());
  return seal_source(joined(plain.data(), ByteSource::holding(std::move(end))), std::move(key));
}

std::shared_ptr<const Database> unseal(const std::shared_ptr<const Database>& hidden,
                                       const hiding::OwnerSecret& secret) {
  const ByteSource all =
      open_source(hidden->sealed_data().owning(hidden),
                  secret.sealing_key(hidden->manifest().hiding().label()), hidden->file().name());
  std::array<uint64_t, 1> size{};
  const uint64_t end = all.size - std::min(all.size, sizeof size);
  all.read(end, writable_bytes_of(size).first(all.size - end));
  v1::Manifest manifest;
  if (size[0] > std::min(end, file_format::kMaxManifestBytes) ||
      !parse_quietly(text_of(all.slice(end - size[0], size[0]).all()), manifest)) {
    refuse_inconsistent("its sealed form is malformed");
  }
  return std::make_shared<const Database>(
      hidden->unsealed(std::move(manifest), all.slice(0, end - size[0])));
}

}  // namespace

void require_hideable(const LayoutKind& kind) {
  if (kind.can_hide) return;
  fail(ErrorKind::kInput, "--hide-records is for tables and hashes, and the layout here is ",
       kind.name);
}

// With no price, nothing is compressed, so no size depends on what the records say.
BuildOptions for_plain_form(BuildOptions options) {
  options.slot_size.reset();
  options.batch.reset();
  options.price = nullptr;
  options.signing_key = nullptr;
  options.hiding_secret = nullptr;
  return options;
}

v1::Manifest write_hidden(const Database& plain, const BuildOptions& options,
                          const Destination& output) {
  const hiding::OwnerSecret& secret = *options.hiding_secret;
  const std::string& version = plain.manifest().version();
  const bool is_delta = plain.manifest().has_delta();
  table::BuildOptions settings = options.for_table(output.scratch_folder);
  settings.price = options.price;
  if (is_delta) settings.slot_size = settings.batch_keys = 0;
  DatabaseWriter writer(output.file, output.scratch_folder, settings.batch_keys,
                        options.signing_key);
  ThreadPool pool(available_threads());
  v1::Manifest manifest =
      add_entries(plain, {secret, secret.label(version, std::nullopt), settings, pool}, writer);
  settings.batch_keys = 0;
  for (const auto& [value, partition] : plain.partitions()) {
    writer.start_partition();
    writer.end_partition(
        value,
        add_entries(*partition, {secret, secret.label(version, value), settings, pool}, writer));
  }
  const ByteSource sealed = sealed_form(plain, secret.sealing_key(manifest.hiding().label()));
  manifest.mutable_hiding()->set_sealed_bytes(sealed.size);
  // A table's delta has its list of partitions there, which is public.
  return writer.finish(manifest, {},
                       manifest.has_table() ? joined(plain.update_data(), sealed) : sealed);
}

void require_secret_of(const Snapshot& snapshot, const hiding::OwnerSecret* secret) {
  const v1::Manifest& manifest = snapshot.base->manifest();
  if (!manifest.has_hiding()) return;
  const std::string& name = snapshot.top().file().name();
  if (secret == nullptr) {
    fail(ErrorKind::kInput, name, " has hidden records; give their secret with --hide-records");
  }
  if (!secret->has_public_key(manifest.hiding().public_key())) {
    fail(ErrorKind::kInput, name, " was hidden with another secret than that of --hide-records");
  }
}

Snapshot plain_form(const Snapshot& snapshot, const hiding::OwnerSecret* secret) {
  require_secret_of(snapshot, secret);
  if (secret == nullptr || !snapshot.base->manifest().has_hiding()) return snapshot;
  return {unseal(snapshot.base, *secret),
          snapshot.delta ? unseal(snapshot.delta, *secret) : nullptr};
}

}  // namespace blindfetch
