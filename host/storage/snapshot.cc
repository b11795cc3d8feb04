#include "host/storage/snapshot.h"

#include "base/error.h"
#include "host/storage/base_file.h"
#include "host/storage/head_file.h"
#include "layouts/registry.h"
#include "layouts/signing/head.h"
#include "proto/parse.h"

namespace blindfetch {
namespace {

Snapshot renewed(const std::filesystem::path& path, Snapshot snapshot) {
  take_renewal(path, snapshot);
  return snapshot;
}

}  // namespace

Snapshot Snapshot::open(const std::filesystem::path& path) {
  for (;;) {
    File file = File::open(path);
    const FileId id = file.id();
    try {
      return with_base(path, std::make_shared<const Database>(std::move(file)));
    } catch (const Error&) {
      if (path == "-" || File::open(path).id() == id) throw;
    }
  }
}

Snapshot Snapshot::with_base(const std::filesystem::path& path,
                             const std::shared_ptr<const Database>& top) {
  if (!top->manifest().has_delta()) return renewed(path, {top});
  const std::string& name = top->file().name();
  if (path == "-") {
    fail(ErrorKind::kInput, name, " is a delta, whose base lies beside its file; name that file");
  }
  const std::string& version = top->manifest().delta().base_version();
  const std::filesystem::path beside = base_path(path, version);
  if (std::error_code error; !std::filesystem::exists(beside, error) && !error) {
    fail(ErrorKind::kVerification, name, " is a delta, and its base is missing; copy that file to ",
         beside.string());
  }
  const auto base = std::make_shared<const Database>(File::open(beside));
  if (base->manifest().version() != version) {
    fail(ErrorKind::kVerification, beside.string(), " is not the base of ", name,
         ", since it has version ", short_version(base->manifest().version()), "; copy it again");
  }
  require_delta_of(base->manifest(), top->manifest());
  return renewed(path, {base, top});
}

// A delta of a table keeps the list as its data for updates.
v1::PartitionList Snapshot::partitions() const {
  v1::PartitionList list;
  if (base->manifest().table().partition_column().empty()) return list;
  if (!delta) {
    for (const auto& [value, partition] : base->partitions()) {
      v1::PartitionList::Entry& entry = *list.add_entries();
      entry.set_value(value);
      entry.set_record_count(partition->manifest().record_count());
    }
  } else if (!parse_quietly(text_of(delta->update_data().all()), list)) {
    fail(ErrorKind::kVerification, delta->file().name(),
         " is damaged in its list of partitions; copy or build it again");
  }
  return list;
}

// A partition that only the delta has is looked for in the whole base.
std::optional<signing::PartitionTree> Snapshot::partition_tree() const {
  const v1::Manifest& whole = base->manifest();
  if (!whole.has_signing() || whole.table().partition_column().empty()) return std::nullopt;
  const auto in_base = base->partitions();
  std::map<std::string, std::string> hashes;
  for (const v1::PartitionList list = partitions(); const auto& entry : list.entries()) {
    const auto found = in_base.find(entry.value());
    hashes[entry.value()] =
        signing::hash_of(found == in_base.end() ? whole : found->second->manifest());
  }
  return signing::PartitionTree(hashes);
}

}  // namespace blindfetch
