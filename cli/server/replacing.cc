#include "cli/server/replacing.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/common/summary.h"
#include "cli/server/build_report.h"
#include "host/storage/base_file.h"
#include "host/storage/head_file.h"
#include "ingest/build.h"
#include "layouts/registry.h"
#include "server/cache_folder.h"

namespace blindfetch {
namespace {

std::string delta_report(const std::string& path, const v1::Manifest& delta) {
  return concat(printable(Input{path, File(-1, path)}.database_name()), "\n  version   ",
                to_hex(bytes_of(delta.version())), "\n  records   ", delta.delta().record_count(),
                "\n  delta     ", delta_text(delta), "\n  base      ",
                printable(base_path(path, delta.delta().base_version()).string()),
                "; a copy of the database needs this file too\n");
}

std::string head_report(const v1::SignedHead& head) {
  return "  signed    " + printable(head_text(head)) + '\n';
}

// The serial must rise even if the clock has been set back.
uint64_t serial_at(const std::string& path) try {
  const Snapshot current = Snapshot::open(path);
  return current.head ? current.head->head().serial() : 0;
} catch (const Error&) {
  return 0;
}

v1::SignedHead next_head(const std::string& path, const Snapshot& snapshot,
                         const ed25519::SigningKey& key, const HeadTerms& terms,
                         const Snapshot* earlier) {
  const std::string usual = earlier != nullptr && earlier->head
                                ? earlier->head->head().name()
                                : Input{path, File(-1, path)}.database_name();
  return sign_head(snapshot, key, terms.name.value_or(usual), std::chrono::system_clock::now(),
                   terms.lifetime, serial_at(path));
}

}  // namespace

// The lock is on the file, so one that was replaced meanwhile is opened again.
File open_locked(const std::string& path) {
  if (path == "-" || OutputFile::is_written_in_place(path)) {
    fail(ErrorKind::kInput, "DB must name a regular file");
  }
  if (is_named_as_base(path)) {
    fail(ErrorKind::kInput, path, " is the base of a delta, and must stay as it is; name ",
         std::filesystem::path(path).replace_extension().replace_extension().string());
  }
  for (;;) {
    // NFS locks only what is open for writing. A file that is read-only can still be replaced.
    File file(open(path.c_str(), O_RDWR | O_CLOEXEC), path);
    if (file.descriptor() < 0) file = File::open(path);
    // Where there are no locks, an update still sees whether the file was replaced meanwhile.
    if (flock(file.descriptor(), LOCK_EX) != 0 && errno != EBADF && errno != ENOLCK &&
        errno != EOPNOTSUPP && errno != ENOSYS) {
      fail(ErrorKind::kUnavailable, "cannot lock ", path, ": ", system_message(errno));
    }
    if (File::open(path).id() == file.id()) return file;
  }
}

std::string publish(OutputFile& output, const std::string& path, const BuildOptions& options,
                    const HeadTerms& terms, const Snapshot* earlier) {
  const auto file = std::make_shared<const Database>(File(dup(output.file().descriptor()), path));
  const Database& built = *file;
  open_layout(built.manifest());
  if (earlier != nullptr && File::open(path).id() != earlier->top().file().id()) {
    fail(ErrorKind::kUnavailable, path,
         " was replaced during the update, and is left so; run it again");
  }
  const bool is_delta = earlier != nullptr && built.manifest().has_delta();
  std::optional<v1::SignedHead> head;
  if (options.signing_key) {
    head = next_head(path, is_delta ? Snapshot(earlier->base, file) : Snapshot(file),
                     *options.signing_key, terms, earlier);
    attach_head(output.file(), *head);
  }
  if (is_delta) {
    if (!earlier->delta) link_as_base(path, *earlier->base);
    output.publish();
    remove_renewal(path);
    return delta_report(path, built.manifest()) + (head ? head_report(*head) : "");
  }
  std::string report = build_report(path, built, head);
  // The caches go first, since a server may start on the new version's at once.
  std::set<std::string> versions{built.manifest().version()};
  for (const auto& [value, part] : built.partitions()) versions.insert(part->manifest().version());
  remove_other_caches(cache_folder_beside(path), Input{path, File(-1, path)}.database_name(),
                      versions);
  output.publish();
  remove_renewal(path);
  return report;
}

std::string renew(const std::string& path, const Snapshot& snapshot, const ed25519::SigningKey& key,
                  const HeadTerms& terms) {
  const v1::Manifest& manifest = snapshot.top().manifest();
  if (manifest.signing().public_key() != text_of(key.public_key())) {
    fail(ErrorKind::kInput, path, manifest.has_signing() ? " has another key" : " is not signed",
         "; `build` with this --sign signs it all");
  }
  require_own_head(snapshot);
  const v1::SignedHead head = next_head(path, snapshot, key, terms, &snapshot);
  write_renewal(path, head);
  return concat(head_report(head), "  renewal   ", printable(renewal_path(path).string()),
                "; a copy of the database needs this file too\n");
}

void require_no_stray_base(const std::string& path) {
  if (std::error_code ignored; std::filesystem::exists(path, ignored)) return;
  const std::vector<std::filesystem::path> bases = bases_beside(path);
  if (bases.empty()) return;
  fail(ErrorKind::kInput, path, " is gone, but its base ", bases[0].string(),
       " is still there; if the database was moved, move that with it, and if not give --force to "
       "remove it");
}

void remove_unused_bases(const std::string& path) {
  try {
    const Database current(open_locked(path));
    remove_other_bases(path, current.manifest());
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next writer removes them
  }
}

}  // namespace blindfetch
