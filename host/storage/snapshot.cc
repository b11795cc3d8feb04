#include "host/storage/snapshot.h"

#include "base/error.h"
#include "host/storage/base_file.h"
#include "layouts/registry.h"
#include "proto/parse.h"

namespace blindfetch {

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
  if (!top->manifest().has_delta()) return {top};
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
  return {base, top};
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

}  // namespace blindfetch
