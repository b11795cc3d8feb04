#include "client/cache/folder_cache.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/user_folders.h"

namespace blindfetch {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kMostCachedFiles = 1024;

// A file's name is ORIGIN-VERSION.slots or ORIGIN-VERSION.catalog, with half of each hash.
std::string origin_prefix(const DownloadId& id) {
  return to_hex(ByteView(id.origin).first(16)) + '-';
}

std::string version_prefix(const DownloadId& id) {
  return origin_prefix(id) + to_hex(ByteView(id.version).first(16));
}

// A write past `ulimit -f` would kill the process.
bool is_within_file_limit(uint64_t size) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

// A file's modification time is that of its last use.
void note_use(const fs::path& path) {
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
}

// It takes no lock. A file is never changed once it has its name, and a reader that has it open is
// not affected by its removal.
class FolderCache final : public DownloadCache {
 public:
  FolderCache(fs::path folder, uint64_t most_bytes)
      : folder_(std::move(folder)), most_bytes_(most_bytes) {}

  std::optional<ByteSource> find(const DownloadId& id) override try {
    const fs::path path = path_of(id);
    const auto file = std::make_shared<const File>(
        ::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC), path);
    if (file->descriptor() < 0 || !file->is_regular()) return std::nullopt;
    note_use(path);
    return ByteSource{file->size(),
                      [file](uint64_t offset, ByteSpan into) { file->read_at(offset, into); }};
  } catch (const Error&) {
    return std::nullopt;
  }

  bool accepts(uint64_t size) const override { return size <= most_bytes_; }

  void store(const DownloadId& id, const ByteSource& bytes) override try {
    if (!accepts(bytes.size) || !is_within_file_limit(bytes.size)) return;
    make_folder();
    // The command's own output may need as much room again.
    if (fs::space(folder_).available / 2 < bytes.size) return;
    remove(id);  // or a link or a pipe of that name would be written through
    OutputFile output(path_of(id));
    fchmod(output.file().descriptor(), S_IRUSR | S_IWUSR);
    bytes.for_each_piece([&](ByteView piece) { output.file().write(piece); });
    output.publish(Durability::kKill);  // a file that a power cut spoils fails its check
    note_use(path_of(id));
    evict_for(id, bytes.size);
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): it is only not kept
  }

  void remove(const DownloadId& id) override {
    std::error_code ignored;
    fs::remove(path_of(id), ignored);
  }

 private:
  struct Entry {
    fs::file_time_type used;
    uint64_t size;
    fs::path path;
  };

  fs::path path_of(const DownloadId& id) const {
    return folder_ /
           (version_prefix(id) + (id.part == DownloadId::Part::kSlots ? ".slots" : ".catalog"));
  }

  void make_folder() const {
    fs::create_directories(folder_);
    fs::permissions(folder_, fs::perms::group_all | fs::perms::others_all,
                    fs::perm_options::remove);
  }

  // Removes the other versions from the origin of a new file, and then whatever passes the limits.
  void evict_for(const DownloadId& id, uint64_t size) const {
    std::error_code error;  // another command may remove any file meanwhile
    std::vector<Entry> others;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
      const std::string name = entry.path().filename();
      // OutputFile's drafts have dot-names, and it removes those of commands that were killed.
      if (name.starts_with('.') || entry.path() == path_of(id)) continue;
      if (name.starts_with(origin_prefix(id)) && !name.starts_with(version_prefix(id))) {
        fs::remove(entry, error);
      } else if (const uint64_t bytes = entry.file_size(error); !error) {
        others.push_back({entry.last_write_time(error), bytes, entry});
      }
    }
    std::ranges::sort(others, std::greater(), &Entry::used);
    uint64_t files = 1;
    for (const Entry& other : others) {
      size += other.size;
      if (size > most_bytes_ || ++files > kMostCachedFiles) fs::remove(other.path, error);
    }
  }

  fs::path folder_;
  uint64_t most_bytes_;
};

}  // namespace

std::shared_ptr<DownloadCache> make_folder_cache(fs::path folder, uint64_t most_bytes) {
  return std::make_shared<FolderCache>(std::move(folder), most_bytes);
}

std::shared_ptr<DownloadCache> make_user_cache() {
  const fs::path folder = user_cache_folder();
  return folder.empty() ? nullptr : make_folder_cache(folder / "downloads", kUserCacheBytes);
}

}  // namespace blindfetch
