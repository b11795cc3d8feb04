#include "client/cache/serial_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/error.h"
#include "base/file.h"
#include "base/sizes.h"
#include "base/text.h"
#include "base/user_folders.h"

namespace blindfetch {
namespace {

class SerialFolder final : public SerialStore {
 public:
  SerialFolder(std::filesystem::path folder, SerialWarning warn)
      : folder_(std::move(folder)), warn_(std::move(warn)) {}

  void update(const Digest& server, const std::function<Bytes(ByteView)>& change) override {
    const std::filesystem::path path = folder_ / to_hex(ByteView(server).first(16));
    std::optional<File> lock;
    Bytes kept;
    const bool is_usable = attempt([&] {
      lock = locked_folder();
      if (!std::filesystem::is_regular_file(path)) return;
      const File file = File::open(path);
      kept.resize(std::min(file.size(), 16 * kMiB));
      file.read_at(0, kept);
    });
    const Bytes next = change(kept);
    if (!is_usable || next == kept) return;
    attempt([&] {
      OutputFile output(path);
      output.file().write(next);
      output.publish();
    });
  }

 private:
  // Where there are no locks, two commands at once may lose one's serial until it is next seen.
  File locked_folder() const {
    namespace fs = std::filesystem;
    if (folder_.empty()) fail(ErrorKind::kInput, "neither HOME nor XDG_STATE_HOME is set");
    if (fs::create_directories(folder_)) fs::permissions(folder_, fs::perms::owner_all);
    File folder(::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), folder_);
    if (folder.descriptor() >= 0) flock(folder.descriptor(), LOCK_EX);
    return folder;
  }

  bool attempt(const std::function<void()>& work) const {
    try {
      work();
      return true;
    } catch (const std::runtime_error& error) {
      if (warn_) warn_(error.what());
      return false;
    }
  }

  std::filesystem::path folder_;
  SerialWarning warn_;
};

}  // namespace

std::shared_ptr<SerialStore> make_serial_folder(std::filesystem::path folder, SerialWarning warn) {
  return std::make_shared<SerialFolder>(std::move(folder), std::move(warn));
}

std::shared_ptr<SerialStore> make_user_serials(SerialWarning warn) {
  const std::filesystem::path folder = user_state_folder();
  return make_serial_folder(folder.empty() ? folder : folder / "serials", std::move(warn));
}

}  // namespace blindfetch
