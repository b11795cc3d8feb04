#include "host/storage/data_blocks.h"

#include <algorithm>

#include "base/allocation.h"
#include "base/error.h"
#include "base/sizes.h"

namespace blindfetch {
namespace {

using file_format::kBlockBytes;

Bytes first_block(const File& file) {
  Bytes block(file.is_regular() ? std::min<uint64_t>(file.size(), kBlockBytes) : 0);
  file.read_at(0, block);
  return block;
}

}  // namespace

DataBlocks::DataBlocks(File file)
    : file_(std::move(file)),
      header_(file_format::Header::decode(first_block(file_), file_.name())) {
  if (file_.size() != header_.file_bytes()) {
    fail(ErrorKind::kVerification, file_.name(),
         file_.size() < header_.file_bytes() ? " is truncated" : " is damaged", ": it has ",
         file_.size(), " bytes, not ", header_.file_bytes(), "; copy or build it again");
  }
  std::copy_n(header_.encode().begin(), header_fields_.size(), header_fields_.begin());
}

bool DataBlocks::has_magic(const File& file) {
  return file_format::starts_with_magic(first_block(file));
}

void DataBlocks::check_range(uint64_t offset, size_t size) const {
  if (offset > header_.data_bytes || size > header_.data_bytes - offset) {
    throw std::out_of_range("read past the end of the data");
  }
}

void DataBlocks::read(uint64_t offset, ByteSpan into) const {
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

ByteSpan DataBlocks::read_pages(uint64_t offset, size_t size, ByteSpan buffer,
                                Access access) const {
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

bool DataBlocks::is_readable() const {
  std::unique_lock lock(mutex_);
  const auto failed = failed_;
  lock.unlock();
  if (!failed) return true;
  try {
    Bytes piece;
    for (size_t done = 0; done < failed->second; done += piece.size()) {
      piece.resize(std::min<size_t>(kMiB, failed->second - done));
      read_checked(failed->first + (done / kBlockBytes), piece, Access::kBuffered);
    }
  } catch (const Error&) {
    return false;
  }
  lock.lock();
  if (failed_ == failed) failed_.reset();
  return !failed_;
}

void DataBlocks::read_blocks(uint64_t first, ByteSpan into, Access access) const {
  try {
    read_checked(first, into, access);
  } catch (const Error&) {
    const std::scoped_lock lock(mutex_);
    failed_ = {first, into.size()};
    throw;
  }
}

void DataBlocks::read_checked(uint64_t first, ByteSpan into, Access access) const {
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

void DataBlocks::damaged(const std::string& where) const {
  fail(ErrorKind::kVerification, file_.name(), " is damaged ", where, "; copy or build it again");
}

}  // namespace blindfetch
