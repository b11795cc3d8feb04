#include "ingest/secret_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "base/error.h"
#include "base/file_kind.h"
#include "base/input/input_stream.h"
#include "base/text.h"

namespace blindfetch {
namespace {

constexpr std::string_view kSecretMagic = magic_of(FileKind::kHidingSecret);

}  // namespace

std::shared_ptr<const hiding::OwnerSecret> read_secret_file(const std::string& path) {
  std::string text = read_text(path, 64 * kKiB);
  const std::string_view line = trim_ascii(text);
  const bool is_ours = line.starts_with(kSecretMagic);
  Bytes seed = from_hex(is_ours ? line.substr(kSecretMagic.size()) : "").value_or(Bytes());
  wipe(text.data(), text.size());
  if (!is_ours) {
    fail(ErrorKind::kInput, path,
         " is not a secret of hidden records; `build --hide-records` makes one at a path that does "
         "not exist");
  }
  if (seed.size() != hiding::OwnerSecret::kBytes) {
    fail(ErrorKind::kInput, path, " is cut short or damaged; copy it again");
  }
  auto secret = std::make_shared<const hiding::OwnerSecret>(seed);
  wipe(seed.data(), seed.size());
  return secret;
}

// A link, unlike a rename, never replaces the secret that another build has just made.
bool make_secret_file(const std::string& path) {
  if (std::error_code ignored;
      path == "-" || std::filesystem::exists(std::filesystem::symlink_status(path, ignored))) {
    return false;
  }
  const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
  std::string draft = folder / ".blindfetch-secret-XXXXXX";
  File file(mkostemp(draft.data(), O_CLOEXEC), path);
  if (file.descriptor() < 0) {
    const int code = errno;
    fail(ErrorKind::kInput, "cannot create ", path, ": ", system_message(code));
  }
  const std::unique_ptr<const char, int (*)(const char*)> remover(draft.c_str(), unlink);
  Secret<uint8_t> seed(hiding::OwnerSecret::kBytes);
  fill_with_secrets(seed);
  std::string digits = to_hex(seed);
  for (const std::string_view part : {kSecretMagic, std::string_view(digits), {"\n"}}) {
    file.write(bytes_of(part));
  }
  wipe(digits.data(), digits.size());
  const File parent(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), folder);
  if (fsync(file.descriptor()) == 0 && link(draft.c_str(), path.c_str()) == 0 &&
      (parent.descriptor() < 0 || fsync(parent.descriptor()) == 0)) {
    return true;
  }
  const int code = errno;
  if (code != EEXIST) fail(ErrorKind::kInput, "cannot create ", path, ": ", system_message(code));
  return false;
}

}  // namespace blindfetch
