#include "ingest/readers/archive_reader.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>
#include <clocale>

#include "base/sizes.h"
#include "base/text.h"

namespace blindfetch {
namespace {

// libarchive gives names in the thread's locale, and drops one that the locale cannot show.
class Utf8Locale {
 public:
  Utf8Locale() : utf8_(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)), earlier_(uselocale(utf8_)) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() {
    uselocale(earlier_);
    if (utf8_ != nullptr) freelocale(utf8_);
  }

 private:
  locale_t utf8_;  // null where the system has none, which leaves the locale as it is
  locale_t earlier_;
};

}  // namespace

std::string_view name_of(Packing packing) {
  constexpr std::array kNames{"gzip", "xz", "bzip2", "zstd", "tar", "zip"};
  return kNames.at(static_cast<size_t>(packing));
}

ArchiveReader::ArchiveReader(Packing packing, InputStream::Source source)
    : packing_(packing),
      source_(std::move(source)),
      archive_(archive_read_new(), archive_read_free) {
  open();
}

ArchiveReader::ArchiveReader(const File& zip)
    : packing_(Packing::kZip), size_(zip.size()), archive_(archive_read_new(), archive_read_free) {
  source_ = [this, &zip](ByteSpan into) {
    into = into.first(std::min<uint64_t>(into.size(), size_ - std::min(offset_, size_)));
    zip.read_at(offset_, into);
    return into.size();
  };
  open();
}

void ArchiveReader::open() {
  archive* reader = archive_.get();
  if (reader == nullptr) throw std::bad_alloc();
  piece_.resize(64 * kKiB);
  int status = ARCHIVE_OK;
  if (packing_ == Packing::kZip) {
    status = archive_read_support_format_zip_seekable(reader);
    archive_read_set_seek_callback(
        reader, [](archive*, void* self, la_int64_t offset, int whence) -> la_int64_t {
          return static_cast<ArchiveReader*>(self)->seek(offset, whence);
        });
  } else if (packing_ == Packing::kTar) {
    archive_read_support_format_tar(reader);
    // Otherwise whatever follows the end mark would be dropped in silence.
    status = archive_read_set_format_option(reader, "tar", "read_concatenated_archives", "1");
  } else {
    archive_read_support_format_raw(reader);
    archive_read_support_format_empty(reader);
    if (packing_ == Packing::kXz) status = archive_read_support_filter_xz(reader);
    if (packing_ == Packing::kBzip2) status = archive_read_support_filter_bzip2(reader);
    if (packing_ == Packing::kZstd) status = archive_read_support_filter_zstd(reader);
  }
  // A warning means that libarchive would start another program.
  if (status != ARCHIVE_OK) refuse("cannot be read by this build of libarchive; unpack it first");
  const auto supply = [](archive*, void* self, const void** bytes) -> la_ssize_t {
    return static_cast<ArchiveReader*>(self)->supply(bytes);
  };
  if (archive_read_open(reader, this, nullptr, supply, nullptr) != ARCHIVE_OK) refuse_damage();
  // The raw format takes any bytes, even those that the filter did not recognize.
  if (packing_ != Packing::kZip && packing_ != Packing::kTar && archive_filter_count(reader) < 2) {
    refuse_damage();
  }
}

// No exception may pass through the library.
ssize_t ArchiveReader::supply(const void** bytes) noexcept {
  try {
    const size_t size = source_(piece_);
    offset_ += size;
    *bytes = piece_.data();
    return static_cast<ssize_t>(size);
  } catch (...) {
    failure_ = std::current_exception();
    return ARCHIVE_FATAL;
  }
}

int64_t ArchiveReader::seek(int64_t offset, int whence) noexcept {
  const uint64_t relative_to = whence == SEEK_END ? size_ : offset_;
  const uint64_t target = static_cast<uint64_t>(offset) + (whence == SEEK_SET ? 0 : relative_to);
  if (target > size_) return ARCHIVE_FATAL;
  offset_ = target;
  return static_cast<int64_t>(offset_);
}

std::optional<std::string> ArchiveReader::next_file() {
  const Utf8Locale locale;
  for (;;) {
    if (failure_) std::rethrow_exception(failure_);
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) break;
    // A name that the locale cannot show is a warning.
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) refuse_damage();
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr) {
      continue;
    }
    if (archive_entry_is_encrypted(entry) != 0) refuse("is encrypted; unzip it first");
    const char* path = archive_entry_pathname_utf8(entry);
    if (path == nullptr) path = archive_entry_pathname(entry);
    return path == nullptr ? "" : path;
  }
  require_end();
  return std::nullopt;
}

void ArchiveReader::require_end() {
  if (packing_ == Packing::kZip) return;
  const int64_t used = archive_filter_bytes(archive_.get(), -1);
  if (packing_ == Packing::kTar && used == archive_read_header_position(archive_.get())) {
    refuse("is truncated, since it has no end mark; copy it again");
  }
  const void* ignored = nullptr;
  if (static_cast<uint64_t>(used) < offset_ || supply(&ignored) != 0) {
    refuse(concat("ends at offset ", used, ", and what follows is not ", name_of(packing_),
                  "; copy it again, or unpack each part before joining them"));
  }
}

size_t ArchiveReader::read(ByteSpan into) {
  if (failure_) std::rethrow_exception(failure_);
  const la_ssize_t size = archive_read_data(archive_.get(), into.data(), into.size());
  if (size < 0 || failure_) refuse_damage();
  return static_cast<size_t>(size);
}

void ArchiveReader::refuse(const std::string& cause) {
  if (!failure_) {
    failure_ = std::make_exception_ptr(
        Error(ErrorKind::kInput, concat("its ", name_of(packing_), " data ", cause)));
  }
  std::rethrow_exception(failure_);
}

void ArchiveReader::refuse_damage() {
  const char* words = archive_error_string(archive_.get());
  const std::string detail = words == nullptr ? "" : printable(trim_ascii(words));
  if (detail.starts_with("Unsupported ZIP compression")) {
    refuse(concat("cannot be read (", detail, "); unzip it first"));
  }
  refuse(concat("is truncated or damaged", detail.empty() ? "" : concat(" (", detail, ')'),
                "; copy it again"));
}

}  // namespace blindfetch
