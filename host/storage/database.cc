#include "host/storage/database.h"

#include "base/error.h"
#include "base/progress.h"
#include "host/storage/buckets.h"
#include "host/storage/slot_signatures.h"
#include "layouts/slot_verifier.h"
#include "proto/canonical.h"
#include "proto/parse.h"

namespace blindfetch {
namespace {

uint64_t buckets_offset(const v1::Manifest& manifest) {
  return database_bytes(manifest) + manifest.partitions().slot_bytes() +
         manifest.partitions().index_bytes() + manifest.update_data().bytes();
}

}  // namespace

Database::Database(File file) : blocks_(std::make_shared<const DataBlocks>(std::move(file))) {
  const file_format::Header& header = blocks_->header();
  Bytes manifest(header.manifest_bytes);
  blocks_->file().read_at(header.manifest_offset(), manifest);
  if (file_format::checksum(manifest) != header.manifest_checksum ||
      !parse_quietly(text_of(manifest), manifest_)) {
    blocks_->damaged("in its manifest");
  }
  if (has_unknown_fields(manifest_)) {
    fail(ErrorKind::kInput, blocks_->file().name(),
         " uses features of a later release; upgrade blindfetch");
  }
  if (!size_fault(manifest_).empty() || data_bytes(manifest_) != header.data_bytes) {
    blocks_->damaged("in its manifest");
  }
}

bool Database::looks_like_one(const File& file) { return DataBlocks::has_magic(file); }

std::optional<v1::SignedHead> Database::head() const {
  if (blocks_->header().head.empty() || !manifest_.has_signing()) return std::nullopt;
  v1::SignedHead head;
  if (!parse_quietly(blocks_->header().head, head)) blocks_->damaged("in its head");
  return head;
}

void Database::read(uint64_t offset, ByteSpan into) const {
  if (unsealed_.size > 0) {
    unsealed_.read(start_ + offset, into);
  } else {
    blocks_->read(start_ + offset, into);
  }
}

ByteSpan Database::read_pages(uint64_t offset, size_t size, ByteSpan buffer, Access access) const {
  return blocks_->read_pages(start_ + offset, size, buffer, access);
}

ByteSource Database::slots() const {
  return {database_bytes(manifest_),
          [this](uint64_t offset, ByteSpan into) { read(offset, into); }};
}

ByteSource Database::catalog() const {
  return slots().slice(data_bytes(manifest_) - manifest_.catalog_bytes(),
                       manifest_.catalog_bytes());
}

ByteSource Database::update_data() const {
  const uint64_t size = manifest_.update_data().bytes();
  return slots().slice(buckets_offset(manifest_) - size, size - manifest_.hiding().sealed_bytes());
}

ByteSource Database::data() const { return slots().slice(0, data_bytes(manifest_)); }

ByteSource Database::sealed_data() const {
  const uint64_t size = manifest_.hiding().sealed_bytes();
  return slots().slice(buckets_offset(manifest_) - size, size);
}

Database Database::unsealed(v1::Manifest manifest, ByteSource data) const {
  if (!size_fault(manifest).empty() || data_bytes(manifest) != data.size) {
    blocks_->damaged("in its data for updates");
  }
  Database inner(blocks_, 0, std::move(manifest));
  inner.unsealed_ = std::move(data);
  return inner;
}

std::map<std::string, std::shared_ptr<const Database>> Database::partitions() const {
  std::map<std::string, std::shared_ptr<const Database>> all;
  if (!manifest_.has_partitions()) return all;
  uint64_t start = database_bytes(manifest_);
  Bytes bytes(manifest_.partitions().index_bytes());
  read(start + manifest_.partitions().slot_bytes(), bytes);
  v1::PartitionIndex index;
  const auto is_sound = [](const v1::PartitionIndex::Entry& entry) {
    return size_fault(entry.manifest()).empty() &&
           data_bytes(entry.manifest()) == database_bytes(entry.manifest());
  };
  if (!parse_quietly(text_of(bytes), index) || has_unknown_fields(index) ||
      !std::ranges::all_of(index.entries(), is_sound) ||
      canonical_encoding(summary_of(index)) != canonical_encoding(manifest_.partitions())) {
    blocks_->damaged("in its index of partitions");
  }
  for (const v1::PartitionIndex::Entry& entry : index.entries()) {
    v1::Manifest manifest = entry.manifest();
    *manifest.mutable_table()->mutable_columns() = manifest_.table().columns();
    Database partition(blocks_, start, manifest);
    partition.unsealed_ = unsealed_;
    all[entry.value()] = std::make_shared<const Database>(std::move(partition));
    start += database_bytes(manifest);
  }
  return all;
}

std::vector<std::shared_ptr<const Database>> Database::buckets() const {
  std::vector<std::shared_ptr<const Database>> all(manifest_.batch().buckets());
  const v1::Manifest each = bucket_manifest(manifest_);
  uint64_t start = buckets_offset(manifest_);
  for (auto& bucket : all) {
    bucket = std::make_shared<const Database>(Database(blocks_, start, each));
    start += database_bytes(each);
  }
  return all;
}

void Database::verify_slots(Progress& progress) const {
  if (manifest_.has_signing()) {
    ThreadPool pool(available_threads());
    const auto index = find_unsigned_slot(manifest_, slots(), pool, progress);
    if (index) blocks_->damaged(concat("in slot ", *index));
  }
  Sha256 version;
  SlotVerifier verifier(manifest_, 0);
  slots().for_each_piece([&](ByteView piece) {
    version.add(piece);
    if (manifest_.has_signing()) return;
    verifier.add(piece);
    if (const auto index = verifier.first_damaged()) blocks_->damaged(concat("in slot ", *index));
    progress.advance(piece.size());
  });
  if (finish_version(version, manifest_) != manifest_.version()) {
    blocks_->damaged("(its contents do not match its version)");
  }
}

void Database::verify() const {
  Progress progress("verifying", database_bytes(manifest_) + all_bucket_bytes(manifest_));
  verify_slots(progress);
  for (const auto& [value, partition] : partitions()) partition->verify();
  if (manifest_.has_update_data()) {
    Sha256 hash;
    for (const ByteSource& part : {update_data(), sealed_data()}) {
      part.for_each_piece([&](ByteView piece) { hash.add(piece); });
    }
    if (text_of(hash.finish()) != manifest_.update_data().hash()) {
      blocks_->damaged("in its data for updates");
    }
  }
  if (!manifest_.has_batch()) return;
  const ByteSource copies = slots().slice(buckets_offset(manifest_), all_bucket_bytes(manifest_));
  if (const auto where = find_bucket_damage(manifest_, slots(), copies, progress)) {
    blocks_->damaged(*where);
  }
}

uint64_t data_bytes(const v1::Manifest& manifest) {
  return buckets_offset(manifest) + all_bucket_bytes(manifest) + manifest.catalog_bytes();
}

v1::Partitions summary_of(const v1::PartitionIndex& index) {
  v1::Partitions summary;
  summary.set_count(static_cast<uint64_t>(index.entries_size()));
  for (const v1::PartitionIndex::Entry& entry : index.entries()) {
    summary.set_slot_bytes(
        std::min(summary.slot_bytes() + database_bytes(entry.manifest()), kMaxDatabaseBytes + 1));
  }
  summary.set_index_bytes(index.ByteSizeLong());
  summary.set_index_hash(std::string(text_of(sha256({canonical_encoding(index)}))));
  return summary;
}

}  // namespace blindfetch
