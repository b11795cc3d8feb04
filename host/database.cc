#include "host/database.h"

#include <algorithm>

#include "base/aligned_buffer.h"
#include "base/error.h"
#include "base/progress.h"
#include "proto/canonical.h"

namespace blindfetch {
namespace {

using file_format::kBlockBytes;

Bytes first_block(const File& file) {
  Bytes block(file.is_regular() ? std::min<uint64_t>(file.size(), kBlockBytes) : 0);
  file.read_at(0, block);
  return block;
}

}  // namespace

Database::Database(File file)
    : file_(std::move(file)),
      header_(file_format::Header::decode(first_block(file_), file_.name())) {
  if (file_.size() != header_.file_bytes()) {
    fail(ErrorKind::kVerification, file_.name(),
         file_.size() < header_.file_bytes() ? " is truncated" : " is damaged", ": it has ",
         file_.size(), " bytes, not ", header_.file_bytes(), "; copy or build it again");
  }
  std::copy_n(header_.encode().begin(), header_fields_.size(), header_fields_.begin());
  Bytes manifest(header_.manifest_bytes);
  file_.read_at(header_.manifest_offset(), manifest);
  if (file_format::checksum(manifest) != header_.manifest_checksum ||
      !parse_quietly(text_of(manifest), manifest_) || !size_fault(manifest_).empty() ||
      database_bytes(manifest_) + manifest_.catalog_bytes() != header_.data_bytes) {
    damaged("in its manifest");
  }
  if (has_unknown_fields(manifest_)) {
    fail(ErrorKind::kInput, file_.name(), " uses features of a later release; upgrade blindfetch");
  }
}

bool Database::looks_like_one(const File& file) {
  return file_format::starts_with_magic(first_block(file));
}

void Database::check_range(uint64_t offset, size_t size) const {
  if (offset > header_.data_bytes || size > header_.data_bytes - offset) {
    throw std::out_of_range("read past the end of the data");
  }
}

void Database::read(uint64_t offset, ByteSpan into) const {
  check_range(offset, into.size());
  while (!into.empty()) {
    const size_t skip = offset % kBlockBytes;
    size_t size = into.size() / kBlockBytes * kBlockBytes;
    if (skip == 0 && size > 0) {
      read_blocks(offset / kBlockBytes, into.first(size));
    } else {
      std::array<uint8_t, kBlockBytes> block;
      read_blocks(offset / kBlockBytes, block);
      size = std::min(into.size(), kBlockBytes - skip);
      std::copy_n(&block[skip], size, into.begin());
    }
    offset += size;
    into = into.subspan(size);
  }
}

ByteSpan Database::read_pages(uint64_t offset, size_t size, ByteSpan buffer, Access access) const {
  static_assert(kBlockBytes == kPageBytes);
  constexpr size_t kPiece = 16 * kMiB;  // long enough for a disk's full speed
  check_range(offset, size);
  const size_t skip = offset % kBlockBytes;
  const size_t whole = size == 0 ? 0 : round_up(skip + size, kBlockBytes);
  for (size_t done = 0; done < whole; done += kPiece) {
    read_blocks((offset + done) / kBlockBytes, buffer.subspan(done, std::min(kPiece, whole - done)),
                access);
  }
  return buffer.subspan(skip, size);
}

void Database::read_blocks(uint64_t first, ByteSpan into, Access access) const {
  std::vector<uint64_t> checksums(into.size() / kBlockBytes);
  const auto overwritten = [&] {
    fail(ErrorKind::kUnavailable, file_.name(),
         " was cut short or overwritten while in use, at offset ",
         file_format::Header::block_offset(first), "; put a new database in its place with mv");
  };
  std::array<uint8_t, file_format::kHeaderFieldBytes> fields{};
  try {
    file_.read_at(header_.checksum_offset(first), writable_bytes_of(checksums));
    reader_.read_at(file_format::Header::block_offset(first), into, access);
    // Another database's blocks would match their own checksums. A copy writes its header first.
    file_.read_at(0, fields);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kVerification) overwritten();  // it was whole when opened
    throw;
  }
  if (fields != header_fields_) overwritten();
  for (size_t i = 0; i < checksums.size(); ++i) {
    if (file_format::checksum(into.subspan(i * kBlockBytes, kBlockBytes), first + i) !=
        checksums[i]) {
      damaged(concat("in the block at offset ", file_format::Header::block_offset(first + i)));
    }
  }
}

ByteSource Database::slots() const {
  return {database_bytes(manifest_),
          [this](uint64_t offset, ByteSpan into) { read(offset, into); }};
}

ByteSource Database::catalog() const {
  return slots().slice(database_bytes(manifest_), manifest_.catalog_bytes());
}

void Database::verify() const {
  Progress progress("verifying", database_bytes(manifest_));
  Sha256 version;
  SlotVerifier verifier(0, manifest_.slot_size());
  slots().for_each_piece([&](ByteView piece) {
    version.add(piece);
    verifier.add(piece);
    if (const auto index = verifier.first_damaged()) damaged(concat("in slot ", *index));
    progress.advance(piece.size());
  });
  if (finish_version(version, manifest_) != manifest_.version()) {
    damaged("(its contents do not match its version)");
  }
}

void Database::damaged(const std::string& where) const {
  fail(ErrorKind::kVerification, file_.name(), " is damaged ", where, "; copy or build it again");
}

std::string finish_version(Sha256& slots, v1::Manifest manifest) {
  manifest.clear_version();
  slots.add(canonical_encoding(manifest));
  return std::string(text_of(slots.finish()));
}

}  // namespace blindfetch
