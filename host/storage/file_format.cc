#include "host/storage/file_format.h"

#include <xxhash.h>
// Where the library has this, it gives the same hashes with the processor's widest vectors.
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#endif

#include "base/error.h"
#include "base/file_kind.h"
#include "proto/manifest.h"

namespace blindfetch::file_format {
namespace {

// The first byte is not text, so no text file is taken for a database.
constexpr std::string_view kMagic = magic_of(FileKind::kDatabase);
constexpr size_t kChecked = kBlockBytes - kChecksumBytes;
constexpr size_t kHeadOffset = kHeaderFieldBytes + sizeof(uint32_t);  // after its size

}  // namespace

uint64_t checksum(ByteView bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

bool starts_with_magic(ByteView start) { return text_of(start).starts_with(kMagic); }

Header Header::decode(ByteView block, const std::string& name) {
  if (!starts_with_magic(block)) {
    fail(ErrorKind::kInput, name,
         " is not a blindfetch database; make one with `blindfetch-server build`");
  }
  if (block.size() < kBlockBytes) {
    fail(ErrorKind::kVerification, name, " is truncated within its header; copy or build it again");
  }
  const auto head_bytes = load_le<uint32_t>(&block[kHeaderFieldBytes]);
  Header header{load_le<uint64_t>(&block[16]), load_le<uint64_t>(&block[24]),
                load_le<uint64_t>(&block[32])};
  // Every format version keeps this checksum in place, so damage is not taken for a newer format.
  const bool intact = checksum(block.first(kChecked)) == load_le<uint64_t>(&block[kChecked]);
  if (const auto version = load_le<uint32_t>(&block[12]); intact && version != kVersion) {
    fail(ErrorKind::kInput, name, " has format version ", version, ", and this program reads ",
         kVersion, "; upgrade blindfetch");
  }
  if (!intact || header.data_bytes > kMaxDatabaseBytes ||
      header.manifest_bytes > kMaxManifestBytes || head_bytes > kChecked - kHeadOffset) {
    fail(ErrorKind::kVerification, name, " is damaged in its header; copy or build it again");
  }
  header.head = text_of(block.subspan(kHeadOffset, head_bytes));
  return header;
}

Bytes Header::encode() const {
  Bytes block(kMagic.begin(), kMagic.end());
  append_le(block, kVersion);
  append_le(block, data_bytes);
  append_le(block, manifest_bytes);
  append_le(block, manifest_checksum);
  append_le(block, static_cast<uint32_t>(head.size()));
  append(block, bytes_of(head));
  if (block.size() > kChecked) throw std::length_error("the head does not fit the header");
  block.resize(kChecked);
  append_le(block, checksum(block));
  return block;
}

}  // namespace blindfetch::file_format
