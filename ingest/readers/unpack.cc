#include "ingest/readers/unpack.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/sizes.h"
#include "base/text.h"
#include "ingest/readers/archive_reader.h"
#include "ingest/readers/foreign_formats.h"
#include "ingest/readers/sqlite_import.h"

namespace blindfetch {
namespace {

namespace fs = std::filesystem;

// An archive may hold itself.
constexpr size_t kMostPackings = 4;

struct PackedExtension {
  std::string_view extension;
  Packing packing;
  std::string_view inner;  // the extension that takes its place
};

constexpr std::array<PackedExtension, 11> kPackedExtensions{{{".gz", Packing::kGzip},
                                                             {".tgz", Packing::kGzip, ".tar"},
                                                             {".xz", Packing::kXz},
                                                             {".txz", Packing::kXz, ".tar"},
                                                             {".bz2", Packing::kBzip2},
                                                             {".tbz2", Packing::kBzip2, ".tar"},
                                                             {".zst", Packing::kZstd},
                                                             {".zstd", Packing::kZstd},
                                                             {".tzst", Packing::kZstd, ".tar"},
                                                             {".tar", Packing::kTar},
                                                             {".zip", Packing::kZip}}};

// Takes the last extension off `name` if it is that of a packing, and returns that packing.
std::optional<Packing> take_extension(fs::path& name) {
  const std::string last = ascii_lower(name.extension().string());
  for (const auto& [extension, packing, inner] : kPackedExtensions) {
    if (last != extension) continue;
    name.replace_extension();
    name += inner;
    return packing;
  }
  return std::nullopt;
}

fs::path without_packings(fs::path name) {
  while (take_extension(name)) {
  }
  return name;
}

// The oldest kind of tar has no magic, so only its header's checksum shows it.
bool has_tar_checksum(std::string_view start) {
  constexpr size_t kHeaderBytes = 512;
  constexpr size_t kSumOffset = 148;
  constexpr size_t kSumBytes = 8;  // which count as spaces
  if (start.size() < kHeaderBytes || start[kHeaderBytes - 1] != 0) return false;
  const std::string_view field = trim_ascii(start.substr(kSumOffset, kSumBytes));
  unsigned stated = 0;
  std::from_chars(field.data(), field.data() + field.size(), stated, 8);
  unsigned sum = 0;
  for (size_t i = 0; i < kHeaderBytes; ++i) {
    sum += static_cast<uint8_t>(i >= kSumOffset && i < kSumOffset + kSumBytes ? ' ' : start[i]);
  }
  return sum == stated;
}

std::optional<Packing> packing_shown_by(std::string_view start) {
  using namespace std::string_view_literals;
  const auto has = [&](size_t offset, std::string_view magic) {
    return start.size() >= offset && start.substr(offset).starts_with(magic);
  };
  if (has(0, "\x1F\x8B")) return Packing::kGzip;
  if (has(0, "\xFD\x37zXZ")) return Packing::kXz;
  if (has(0, "BZh") && (has(4, "1AY&SY") || has(4, "\x17rE8P\x90"))) return Packing::kBzip2;
  // The second is a skippable frame, with which pzstd starts.
  if (has(0, "\x28\xB5\x2F\xFD") || has(0, "P*M\x18")) return Packing::kZstd;
  if (has(0, "PK\x03\x04") || has(0, "PK\x05\x06") || has(0, "PK\x07\x08")) return Packing::kZip;
  if (has(257, "ustar\0"sv) || has(257, "ustar  \0"sv) || has_tar_checksum(start))
    return Packing::kTar;
  return std::nullopt;
}

// What systems add to a folder of their own accord.
bool is_system_file(const fs::path& path) {
  const std::string name = ascii_lower(path.filename().string());
  return name.starts_with('.') || name == "thumbs.db" || name == "desktop.ini" ||
         std::ranges::count(path, fs::path("__MACOSX")) > 0;
}

bool is_documentation(const fs::path& path) {
  constexpr std::array kStems{"readme", "license", "licence", "copying", "copyright", "notice"};
  const std::string extension = ascii_lower(path.extension().string());
  return std::ranges::count(kStems, ascii_lower(path.stem().string())) > 0 &&
         (extension.empty() || extension == ".txt" || extension == ".md");
}

std::optional<std::string> next_data_file(ArchiveReader& archive, const std::string& input_name,
                                          std::ostream* notices) {
  while (std::optional<std::string> path = archive.next_file()) {
    if (is_system_file(*path)) continue;
    if (!is_documentation(*path)) return path;
    if (notices != nullptr)
      *notices << printable(input_name) << ": skipped " << quote(*path) << '\n';
  }
  return std::nullopt;
}

[[noreturn]] void refuse_several(Packing packing, const std::string& first,
                                 const std::string& second) {
  fail(ErrorKind::kInput, "it holds several files, such as ", quote(first), " and ", quote(second),
       "; unpack it and name those to read, or pipe one in with `",
       packing == Packing::kZip ? "unzip -p" : "tar -xOf", " FILE NAME`");
}

// The bytes of the one file in a stream or an archive.
class PackedFile {
 public:
  PackedFile(Packing packing, InputStream::Source source, std::string input_name,
             std::ostream* notices)
      : packing_(packing), input_name_(std::move(input_name)), notices_(notices) {
    archive_ = std::make_unique<ArchiveReader>(packing, std::move(source));
    find_first();
  }

  PackedFile(File zip, std::string input_name, std::ostream* notices)
      : packing_(Packing::kZip), input_name_(std::move(input_name)), zip_(std::move(zip)) {
    // The directory tells at once what else there is.
    for (ArchiveReader listing(zip_); const auto path = listing.next_file();) {
      refuse_office_document(*path);
    }
    ArchiveReader listing(zip_);
    const std::string first = next_data_file(listing, input_name_, notices).value_or("");
    archive_ = std::make_unique<ArchiveReader>(zip_);
    find_first();
    if (const auto second = next_data_file(listing, input_name_, notices)) {
      refuse_several(packing_, first, *second);
    }
    progress_.emplace("reading", 0);
  }

  const std::string& path() const { return path_; }

  size_t read(ByteSpan into) {
    if (!has_ended_) {
      if (const size_t size = archive_->read(into); size > 0) {
        if (progress_) progress_->advance(size);
        return size;
      }
      second_ = next_data_file(*archive_, input_name_, notices_);
      has_ended_ = true;
      progress_.reset();
    }
    if (second_) refuse_several(packing_, path_, *second_);
    return 0;
  }

 private:
  void find_first() {
    const std::optional<std::string> first = next_data_file(*archive_, input_name_, notices_);
    if (!first && (packing_ == Packing::kZip || packing_ == Packing::kTar)) {
      fail(ErrorKind::kInput, "it is a ", name_of(packing_), " archive with no file of data");
    }
    path_ = first.value_or("");
    has_ended_ = !first;
  }

  Packing packing_;
  std::string input_name_;
  std::ostream* notices_ = nullptr;
  File zip_{-1, ""};
  std::unique_ptr<ArchiveReader> archive_;
  std::string path_;
  std::optional<std::string> second_;
  bool has_ended_ = false;
  std::optional<Progress> progress_;
};

File copy_to_scratch(const InputStream::Source& source, const fs::path& folder) {
  File copy = File::temporary(folder);
  Bytes piece(256 * kKiB);
  while (const size_t size = source(piece)) copy.write(ByteView(piece).first(size));
  return copy;
}

void undo_packing(InputStream& input, Packing packing, const InputContext& context) {
  std::optional<File> zip = packing == Packing::kZip ? input.take_plain_file() : std::nullopt;
  input.unpack([&](InputStream::Source source) -> InputStream::Source {
    if (packing == Packing::kGzip) {
      return std::bind_front(&Gunzip::read, std::make_shared<Gunzip>(std::move(source)));
    }
    if (packing == Packing::kZip && !zip) zip = copy_to_scratch(source, context.scratch_folder);
    const auto file =
        zip ? std::make_shared<PackedFile>(std::move(*zip), input.name(), context.notices)
            : std::make_shared<PackedFile>(packing, std::move(source), input.name(),
                                           context.notices);
    if (packing == Packing::kZip || packing == Packing::kTar) {
      input.set_inner_name(fs::path(file->path()).filename());
    }
    return std::bind_front(&PackedFile::read, file);
  });
}

void undo_shown_packings(InputStream& input, const InputContext& context) {
  for (size_t count = 0; const auto packing = packing_shown_by(input.start()); ++count) {
    if (count == kMostPackings) {
      fail(ErrorKind::kInput, "it is packed over ", kMostPackings, " times; unpack it first");
    }
    undo_packing(input, *packing, context);
  }
  input.set_inner_name(without_packings(input.inner_name()));
}

}  // namespace

void open_as_text(InputStream& input, const std::optional<std::string>& encoding,
                  const InputContext& context) {
  naming_input(input.name(), [&] {
    undo_shown_packings(input, context);
    refuse_binary_format(input.start());
    if (encoding && looks_like_sqlite(input.start())) {
      fail(ErrorKind::kInput, "an SQLite database names its own encoding; leave out --encoding");
    }
  });
  input.take_as_text(encoding, context.notices);
}

void unpack_by_name(InputStream& input, const InputContext& context) {
  naming_input(input.name(), [&] {
    fs::path name = input.inner_name();  // which lacks any .gz, since the stream undoes that
    for (size_t count = 0; count < kMostPackings; ++count) {
      const std::optional<Packing> packing = take_extension(name);
      if (!packing) break;
      if (packing_shown_by(input.start()) != packing) {
        fail(ErrorKind::kInput, "it is named as ", name_of(*packing),
             " data and does not start so; copy it again, or rename it");
      }
      input.set_inner_name(name);
      undo_packing(input, *packing, context);
      name = input.inner_name();
    }
  });
}

fs::path inner_name_of(const fs::path& path) {
  fs::path name = path.filename();
  bool is_archive = false;
  while (const auto packing = take_extension(name)) {
    is_archive = is_archive || packing == Packing::kZip || packing == Packing::kTar;
  }
  if (std::error_code ignored; !is_archive || !fs::is_regular_file(path, ignored)) return name;
  try {
    InputStream input(File::open(path));
    undo_shown_packings(input, {});
    return input.inner_name().empty() ? name : input.inner_name();
  } catch (const Error&) {
    return name;  // the build reports the fault
  }
}

}  // namespace blindfetch
