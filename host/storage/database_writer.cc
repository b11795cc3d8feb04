#include "host/storage/database_writer.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/spool_reader.h"
#include "host/storage/buckets.h"
#include "host/storage/database.h"
#include "host/storage/slot_signatures.h"
#include "layouts/batch/bound.h"

namespace blindfetch {

using file_format::Header;
using file_format::kBlockBytes;

DatabaseWriter::DatabaseWriter(File& file, const std::filesystem::path& scratch_folder,
                               uint64_t batch_keys, std::shared_ptr<const ed25519::SigningKey> key)
    : file_(file),
      scratch_folder_(scratch_folder),
      batch_keys_(batch_keys),
      key_(std::move(key)),
      signers_(key_ ? available_threads() : 1),
      checksums_(kMiB, scratch_folder) {}

void DatabaseWriter::add(ByteView piece, bool ends_slot) {
  Run& run = partition_ ? *partition_ : own_;
  const auto put_slots = [&](ByteView bytes) {
    run.version.add(bytes);
    put(bytes);
    run.filled += bytes.size();
  };
  if (!key_) run.check.add(piece);
  put_slots(piece);
  if (!ends_slot) return;
  const std::array check{run.check.finish()};
  constexpr ed25519::Signature kUnsigned{};
  put_slots(key_ ? kUnsigned : bytes_of(check));
  if (run.slot_size != 0 && run.filled != run.slot_size) throw std::logic_error("uneven slots");
  run.slot_size = std::exchange(run.filled, 0);
}

void DatabaseWriter::Run::describe(v1::Manifest& manifest) const {
  manifest.set_slot_size(slot_size);
  manifest.set_slot_count(check.index());
  if (const std::string fault = size_fault(manifest); !fault.empty()) {
    fail(ErrorKind::kInput, "cannot build this database: ", fault);
  }
}

// A signature is over the content id, which is over every slot, so signing is a second pass.
void DatabaseWriter::complete(Run& run, v1::Manifest& manifest) {
  manifest.clear_signing();
  if (key_) {
    manifest.mutable_signing()->set_public_key(std::string(text_of(key_->public_key())));
    manifest.set_layout_revision(std::max(manifest.layout_revision(), kLeastSignedRevision));
  }
  run.describe(manifest);
  if (key_) {
    manifest.mutable_signing()->set_content_id(finish_version(run.version, manifest));
    const ByteSource data{0, std::bind_front(&DatabaseWriter::read_back, this)};
    uint64_t offset = run.start;
    sign_slots(manifest, data.slice(run.start, database_bytes(manifest)), *key_, signers_,
               [&](ByteView piece) {
                 run.version.add(piece);
                 overwrite(std::exchange(offset, offset + piece.size()), piece);
               });
  }
  manifest.set_version(finish_version(run.version, manifest));
}

void DatabaseWriter::start_partition() {
  partition_ = std::make_unique<Run>();
  partition_->start = (blocks_ * kBlockBytes) + pending_.size();
}

void DatabaseWriter::end_partition(const std::string& value, v1::Manifest manifest) {
  complete(*partition_, manifest);
  manifest.mutable_table()->clear_columns();
  v1::PartitionIndex::Entry& entry = *index_.add_entries();
  entry.set_value(value);
  *entry.mutable_manifest() = std::move(manifest);
}

void DatabaseWriter::put(ByteView bytes) {
  while (!bytes.empty()) {
    const size_t size = std::min(bytes.size(), kMiB - pending_.size());
    append(pending_, bytes.first(size));
    bytes = bytes.subspan(size);
    if (pending_.size() == kMiB) write_pending();
  }
}

void DatabaseWriter::write_pending() {
  pending_.resize(round_up(pending_.size(), kBlockBytes));
  file_.write_at(Header::block_offset(blocks_), pending_);
  blocks_ += pending_.size() / kBlockBytes;
  if (!key_) add_checksums(pending_);  // signed blocks are still to change
  pending_.clear();
}

void DatabaseWriter::add_checksums(ByteView blocks) {
  for (; !blocks.empty(); blocks = blocks.subspan(kBlockBytes)) {
    const uint64_t block = checksums_.size() / file_format::kChecksumBytes;
    checksums_.append(
        bytes_of(std::array{file_format::checksum(blocks.first(kBlockBytes), block)}));
  }
}

void DatabaseWriter::read_back(uint64_t offset, ByteSpan into) const {
  const uint64_t written = blocks_ * kBlockBytes;
  if (offset < written) {
    const size_t size = std::min<uint64_t>(into.size(), written - offset);
    file_.read_at(Header::block_offset(0) + offset, into.first(size));
    into = into.subspan(size);
    offset = written;
  }
  std::ranges::copy(ByteView(pending_).subspan(offset - written, into.size()), into.begin());
}

void DatabaseWriter::overwrite(uint64_t offset, ByteView bytes) {
  const uint64_t written = blocks_ * kBlockBytes;
  if (offset < written) {
    const size_t size = std::min<uint64_t>(bytes.size(), written - offset);
    file_.write_at(Header::block_offset(0) + offset, bytes.first(size));
    bytes = bytes.subspan(size);
    offset = written;
  }
  std::ranges::copy(bytes, ByteSpan(pending_).subspan(offset - written).begin());
}

v1::Manifest DatabaseWriter::finish(v1::Manifest manifest, ByteView catalog,
                                    const ByteSource& update_data) {
  if (index_.entries_size() > 0) {
    put(bytes_of(index_.SerializeAsString()));
    *manifest.mutable_partitions() = summary_of(index_);
  }
  manifest.clear_update_data();
  if (update_data.size > 0) {
    Sha256 hash;
    update_data.for_each_piece([&](ByteView piece) {
      hash.add(piece);
      put(piece);
    });
    manifest.mutable_update_data()->set_bytes(update_data.size);
    manifest.mutable_update_data()->set_hash(std::string(text_of(hash.finish())));
  }
  manifest.clear_batch();
  if (batch_keys_ != 0) {
    manifest.mutable_batch()->set_keys(batch_keys_);
    manifest.mutable_batch()->set_buckets(batch::buckets_for(batch_keys_));
  }
  manifest.set_catalog_bytes(catalog.size());
  if (!catalog.empty()) manifest.set_catalog_hash(std::string(text_of(sha256({catalog}))));
  complete(own_, manifest);
  const std::string encoded = manifest.SerializeAsString();
  if (encoded.size() > file_format::kMaxManifestBytes) {
    fail(ErrorKind::kInput, "cannot build this database: its column names pass ",
         format_size(file_format::kMaxManifestBytes));
  }
  if (manifest.has_batch()) {
    write_buckets(manifest,
                  {database_bytes(manifest), std::bind_front(&DatabaseWriter::read_back, this)},
                  scratch_folder_, std::bind_front(&DatabaseWriter::put, this));
  }
  put(catalog);
  write_pending();
  if (key_) {
    const ByteSource data{blocks_ * kBlockBytes, std::bind_front(&DatabaseWriter::read_back, this)};
    data.for_each_piece(std::bind_front(&DatabaseWriter::add_checksums, this));
  }
  const Header header{data_bytes(manifest), encoded.size(),
                      file_format::checksum(bytes_of(encoded))};
  uint64_t offset = header.checksum_offset(0);
  for (SpoolReader reader(checksums_); reader.remaining() > 0;) {
    const ByteView piece = reader.take(std::min(reader.remaining(), kMiB));
    file_.write_at(offset, piece);
    offset += piece.size();
  }
  file_.write_at(header.manifest_offset(), bytes_of(encoded));
  file_.write_at(0, header.encode());
  return manifest;
}

}  // namespace blindfetch
