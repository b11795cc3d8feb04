#include "host/memory/tile_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/error.h"
#include "base/sizes.h"
#include "host/storage/file_format.h"

namespace blindfetch {
namespace {

namespace fs = std::filesystem;
using file_format::checksum;

constexpr size_t kCheckedBytes = kMiB;
constexpr size_t kReadBytes = 16 * kCheckedBytes;

struct TileFileHeader {
  uint64_t own_checksum() const {
    return checksum({reinterpret_cast<const uint8_t*>(this), offsetof(TileFileHeader, checked)});
  }

  std::array<char, 16> magic{'b', 'l', 'i', 'n', 'd', 'f', 'e', 't',
                             'c', 'h', ' ', 't', 'i', 'l', 'e', 's'};
  TileFile::Label label{};
  uint64_t file_bytes = 0;
  uint64_t index_checksum = 0;
  uint64_t checked = 0;
};

[[noreturn]] void damaged(const File& file, uint64_t offset) {
  fail(ErrorKind::kVerification, file.name(), " is damaged at offset ", offset);
}

// Opens the file for writing too if that is allowed, so that damaged tiles can be repaired.
std::optional<File> open_existing(const fs::path& path) {
  int descriptor = ::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) descriptor = ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  File file(descriptor, path);
  if (descriptor < 0 || !file.is_regular()) return std::nullopt;
  return file;
}

// A scan may be the first to need the file, so a failure must not be reported as a client's error.
File temporary_file() {
  try {
    return File::temporary();
  } catch (const Error& error) {
    fail(ErrorKind::kUnavailable, error.what());
  }
}

TileFileHeader read_header(const File& file) {
  std::array<TileFileHeader, 1> header;
  file.read_at(0, writable_bytes_of(header));
  if (header[0].magic != TileFileHeader().magic || header[0].checked != header[0].own_checksum())
    damaged(file, 0);
  if (header[0].file_bytes != file.size()) {
    damaged(file, std::min(header[0].file_bytes, file.size()));
  }
  return header[0];
}

}  // namespace

TileFile::TileFile(std::unique_ptr<OutputFile> output, std::optional<File> own,
                   const std::vector<size_t>& sizes)
    : output_(std::move(output)),
      own_(std::move(own)),
      file_(own_ ? *own_ : output_->file()),
      reader_(file_) {
  for (const size_t bytes : sizes) {
    places_.push_back({index_offset_, bytes});
    index_offset_ += round_up(bytes, kPageBytes);
  }
}

std::optional<TileFile::Label> TileFile::label_of(const fs::path& path) {
  try {
    const std::optional<File> file = open_existing(path);
    return file ? std::optional(read_header(*file).label) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::unique_ptr<TileFile> TileFile::open(const fs::path& path, const Digest& key,
                                         const std::vector<size_t>& sizes,
                                         std::vector<Bytes>& all_metadata) {
  std::optional<File> file = open_existing(path);
  if (!file) return nullptr;
  const TileFileHeader header = read_header(*file);
  if (header.label.key != key) return nullptr;
  auto tiles = std::make_unique<TileFile>(nullptr, std::move(file), sizes);
  tiles->read_index(header.index_checksum, all_metadata);
  return tiles;
}

void TileFile::read_index(uint64_t expected, std::vector<Bytes>& all_metadata) {
  Bytes index(file_.size() - std::min(file_.size(), index_offset_));
  file_.read_at(index_offset_, index);
  if (checksum(index) != expected) damaged(file_, index_offset_);
  ByteView rest = index;
  const auto take = [&](uint64_t size) {
    if (size > rest.size()) damaged(file_, index_offset_);
    return std::exchange(rest, rest.subspan(size)).first(size);
  };
  const auto number = [&] { return load_le<uint64_t>(take(sizeof(uint64_t)).data()); };
  all_metadata.clear();
  for (Place& place : places_) {
    place.checksums.resize(divide_up(place.bytes, kCheckedBytes));
    std::ranges::generate(place.checksums, number);
    append(all_metadata.emplace_back(), take(number()));
  }
}

// The tiles tell as much as the database does, so they are for this user alone.
std::unique_ptr<TileFile> TileFile::create(const fs::path& path, const std::vector<size_t>& sizes) {
  if (path.empty()) return std::make_unique<TileFile>(nullptr, temporary_file(), sizes);
  if (mkdir(path.parent_path().c_str(), 0700) != 0 && errno != EEXIST) {
    const int code = errno;
    fail(ErrorKind::kUnavailable, "cannot create ", path.parent_path().string(), ": ",
         system_message(code));
  }
  if (std::error_code ignored; fs::is_other(path, ignored)) {
    fail(ErrorKind::kUnavailable, path.string(), " is not a regular file");
  }
  auto output = std::make_unique<OutputFile>(path);
  fchmod(output->file().descriptor(), 0600);
  return std::make_unique<TileFile>(std::move(output), std::nullopt, sizes);
}

void TileFile::write(size_t tile, Device& device, const void* memory, const Yield& yield) {
  Place& place = places_[tile];
  std::vector<uint64_t> checksums;
  Bytes piece;
  for (size_t done = 0; done < place.bytes; done += kCheckedBytes) {
    piece.resize(std::min(kCheckedBytes, place.bytes - done));
    device.download(piece, static_cast<const uint8_t*>(memory) + done);
    device.wait();
    piece.resize(round_up(piece.size(), kPageBytes));
    checksums.push_back(checksum(piece, place.offset + done));
    file_.write_at(place.offset + done, piece);
    yield();
  }
  if (place.checksums.empty()) place.checksums = std::move(checksums);
}

void TileFile::read(size_t tile, ByteSpan buffer, Access access) const {
  const Place& place = places_[tile];
  for (size_t done = 0; done < buffer.size(); done += kCheckedBytes) {
    const auto piece = [&](size_t most) {
      return buffer.subspan(done, std::min(most, buffer.size() - done));
    };
    if (done % kReadBytes == 0) reader_.read_at(place.offset + done, piece(kReadBytes), access);
    if (checksum(piece(kCheckedBytes), place.offset + done) !=
        place.checksums.at(done / kCheckedBytes)) {
      damaged(file_, place.offset + done);
    }
  }
}

// A power cut may leave it damaged, which the checksums show.
void TileFile::publish(const Label& label, const std::vector<Bytes>& all_metadata) {
  Bytes index;
  for (size_t i = 0; i < places_.size(); ++i) {
    append(index, bytes_of(places_[i].checksums));
    append_le<uint64_t>(index, all_metadata[i].size());
    append(index, all_metadata[i]);
  }
  file_.write_at(index_offset_, index);
  TileFileHeader header{.label = label,
                        .file_bytes = index_offset_ + index.size(),
                        .index_checksum = checksum(index)};
  header.checked = header.own_checksum();
  file_.write_at(0, bytes_of(std::array{header}));
  output_->publish(Durability::kKill);
}

}  // namespace blindfetch
