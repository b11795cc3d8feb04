#include "client/core/description.h"

#include "base/error.h"
#include "base/text.h"
#include "client/core/cached_downloads.h"
#include "layouts/keys/key_format.h"
#include "layouts/layout.h"
#include "layouts/registry.h"
#include "proto/description.h"

namespace blindfetch {
namespace {

const v1::Database& find_database(const v1::DescribeResponse& description,
                                  const std::string& name) {
  if (name.empty() && description.databases_size() == 1) return description.databases(0);
  std::vector<std::string> names(description.other_databases().begin(),
                                 description.other_databases().end());
  for (const v1::Database& database : description.databases()) {
    if (database.name() == name) return database;
    names.push_back(database.name());
  }
  fail(ErrorKind::kNotFound,
       name.empty() ? "the server has several databases"
                    : "the server has no database " + quote(name),
       "; choose with --db from: ", join(names));
}

}  // namespace

v1::DescribeRequest Target::request() const {
  v1::DescribeRequest request;
  request.set_database(name);
  if (partition) request.set_partition(find_key_format("text")->require(*partition));
  request.set_with_partitions(lists_partitions);
  return request;
}

const v1::Database& Target::find(const v1::DescribeResponse& description) const {
  const v1::Database& database = find_database(description, name);
  require_partition(database);
  return database;
}

void Target::require_partition(const v1::Database& database) const {
  if (database.has_partition() && (!partition || database.partition() != request().partition())) {
    fail(ErrorKind::kVerification, "the server described a partition that was not asked for");
  }
  if (!partition || database.has_partition()) return;
  const std::string& column = database.manifest().table().partition_column();
  if (column.empty()) {
    fail(ErrorKind::kNotFound, quote(database.name()), " has no partitions; leave out --partition");
  }
  fail(ErrorKind::kNotFound, "no record of ", quote(database.name()), " has ", quote(*partition),
       " in ", quote(column), ", so there is no such partition");
}

bool DescriptionFetch::advance_description() {
  if (has_description_) return true;
  if (!describe_) {
    v1::DescribeRequest request = target_.request();
    request.set_version(version_);
    request.set_with_versions(parties_.size() > 1 && version_.empty());
    describe_ = parties_.start<DescribeCall>(party_, request);
  }
  if (!describe_->is_done()) return false;
  described = {std::move(std::exchange(describe_, nullptr)->description())};
  described.database = find_database(described.server, target_.name);
  described.server.clear_databases();
  whole_parts_ = 0;
  has_description_ = true;
  return true;
}

// A server of release 0.1 lists none.
std::vector<std::string> DescriptionFetch::versions() const {
  const v1::Database& database = described.database;
  if (database.versions().empty()) return {database.manifest().version()};
  return {database.versions().begin(), database.versions().end()};
}

void DescriptionFetch::choose(const std::string& version) {
  has_description_ = versions()[0] == version;
  version_ = version;
}

bool DescriptionFetch::advance() {
  while (advance_description()) {
    if (described.parts.empty()) take_parts();
    try {
      for (; whole_parts_ < described.parts.size(); ++whole_parts_) {
        if (!advance_catalog(described.parts[whole_parts_])) return false;
      }
      return true;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kStale) throw;
      has_description_ = tries_.retry();
      if (!has_description_ && !tries_.restart()) throw;
      catalog_ = nullptr;
    }
  }
  return false;
}

// It refuses impossible sizes before any are allocated.
void DescriptionFetch::take_parts() {
  const v1::Database& database = described.database;
  const v1::Manifest& manifest = database.manifest();
  if (target_.publisher != nullptr) require_signed(database, target_.request(), *target_.publisher);
  const bool is_signed = target_.publisher != nullptr && !target_.publisher->keys.empty();
  if (!is_signed || database.has_partition()) target_.require_partition(database);
  open_layout(manifest);
  if (database.has_base() || manifest.has_delta()) {
    const v1::Manifest& base = database.base().manifest();
    open_layout(base);
    require_delta_of(base, manifest);
    if (!database.has_partition() && base.version() != manifest.delta().base_version()) {
      refuse_inconsistent("its delta is for another base");
    }
    described.parts.push_back({base_of(database)});
  }
  described.parts.push_back({database});
}

bool DescriptionFetch::advance_catalog(DescribedPart& part) {
  const uint64_t size = part.database.manifest().catalog_bytes();
  const bool lacks_partition = target_.partition && !described.database.has_partition();
  if (size == 0 || target_.lists_partitions || lacks_partition) return true;
  if (!catalog_) {
    if (auto catalog = CachedDownloads(target_.cache, parties_, part.database).find_catalog()) {
      part.catalog = std::move(*catalog);
      part.is_catalog_cached = true;
      return true;
    }
    if (size > target_.most_catalog_bytes) {
      fail(ErrorKind::kInput, "the catalog has ", format_size(size), ", past --max-download");
    }
    catalog_ = parties_.start<CatalogCall>(party_, part.database);
  }
  if (!catalog_->is_done()) return false;
  part.catalog = std::move(std::exchange(catalog_, nullptr)->catalog());
  tries_.note_taken();
  return true;
}

}  // namespace blindfetch
