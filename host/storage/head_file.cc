#include "host/storage/head_file.h"

#include "base/error.h"
#include "base/file_kind.h"
#include "host/storage/base_file.h"
#include "layouts/signing/head.h"
#include "proto/parse.h"

namespace blindfetch {
namespace {

constexpr std::string_view kRenewalMagic = magic_of(FileKind::kHead);

// Returns all that a head says of a version itself.
v1::Head contents_of_head(const Snapshot& snapshot) {
  v1::Head head;
  head.set_base_hash(signing::hash_of(snapshot.base->manifest()));
  if (snapshot.delta) head.set_delta_hash(signing::hash_of(snapshot.delta->manifest()));
  if (const std::optional<signing::PartitionTree> tree = snapshot.partition_tree()) {
    tree->describe(head);
    head.set_partition_list_hash(signing::hash_of(snapshot.partitions()));
  }
  return head;
}

bool is_head_of(const v1::SignedHead& signed_head, const Snapshot& snapshot) {
  v1::Head contents = signed_head.head();
  contents.clear_name();
  contents.clear_serial();
  contents.clear_expires();
  return signed_head.public_key() == snapshot.top().manifest().signing().public_key() &&
         signing::hash_of(contents) == signing::hash_of(contents_of_head(snapshot)) &&
         signing::is_intact(signed_head);
}

bool holds_renewal(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) &&
         kind_of(File::open(path)) == FileKind::kHead;
}

v1::SignedHead read_renewal(const std::filesystem::path& path) {
  v1::SignedHead head;
  if (holds_renewal(path)) {
    const File file = File::open(path);
    Bytes bytes(std::min<uint64_t>(file.size(), file_format::kBlockBytes));
    file.read_at(0, bytes);
    if (text_of(bytes).starts_with(kRenewalMagic) &&
        parse_quietly(text_of(bytes).substr(kRenewalMagic.size()), head) &&
        signing::is_intact(head)) {
      return head;
    }
  }
  fail(ErrorKind::kVerification, path.string(), " is damaged; copy it again, or remove it");
}

}  // namespace

v1::SignedHead sign_head(const Snapshot& snapshot, const ed25519::SigningKey& key,
                         const std::string& name, WallTime now, std::chrono::seconds lifetime,
                         uint64_t earlier_serial) {
  v1::Head head = contents_of_head(snapshot);
  head.set_name(name);
  head.set_serial(std::max(unix_milliseconds(now), earlier_serial + 1));
  head.set_expires(unix_seconds(now + lifetime));
  return signing::sign(head, key);
}

void attach_head(File& file, const v1::SignedHead& head) {
  Bytes block(file_format::kBlockBytes);
  file.read_at(0, block);
  file_format::Header header = file_format::Header::decode(block, file.name());
  header.head = head.SerializeAsString();
  file.write_at(0, header.encode());
}

void require_own_head(const Snapshot& snapshot) {
  if (!snapshot.top().manifest().has_signing()) return;
  if (snapshot.head && is_head_of(*snapshot.head, snapshot)) return;
  fail(ErrorKind::kVerification, snapshot.top().file().name(),
       " is not what its publisher signed; copy or build it again");
}

std::filesystem::path renewal_path(const std::filesystem::path& path) {
  return without_links(path) += ".head";
}

void write_renewal(const std::filesystem::path& path, const v1::SignedHead& head) {
  const std::filesystem::path beside = renewal_path(path);
  if (std::error_code ignored; std::filesystem::exists(beside, ignored) && !holds_renewal(beside)) {
    fail(ErrorKind::kInput, beside.string(), " is not a renewed head, and would be lost; move it");
  }
  OutputFile output(beside);
  output.file().write(bytes_of(std::string(kRenewalMagic) + head.SerializeAsString()));
  output.publish();
}

void remove_renewal(const std::filesystem::path& path) try {
  if (std::error_code ignored; holds_renewal(renewal_path(path))) {
    std::filesystem::remove(renewal_path(path), ignored);
  }
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): one of an earlier version has no effect
}

std::string take_renewal(const std::filesystem::path& path, Snapshot& snapshot) try {
  if (!snapshot.head || path == "-") return "";
  const std::filesystem::path beside = renewal_path(path);
  if (std::error_code ignored; !std::filesystem::exists(beside, ignored)) return "";
  const v1::SignedHead head = read_renewal(beside);
  if (head.head().serial() > snapshot.head->head().serial() && is_head_of(head, snapshot)) {
    snapshot.head = head;
  }
  return "";
} catch (const Error& error) {
  return error.what();
}

}  // namespace blindfetch
