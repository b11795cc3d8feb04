#include "client/core/description.h"

#include "base/error.h"
#include "base/text.h"
#include "client/core/cached_downloads.h"
#include "layouts/keys/key_format.h"
#include "layouts/layout.h"
#include "layouts/registry.h"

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
  return request;
}

const v1::Database& Target::find(const v1::DescribeResponse& description) const {
  const v1::Database& database = find_database(description, name);
  if (database.has_partition() && (!partition || database.partition() != request().partition())) {
    fail(ErrorKind::kVerification, "the server described a partition that was not asked for");
  }
  if (!partition || database.has_partition()) return database;
  const std::string& column = database.manifest().table().partition_column();
  if (column.empty()) {
    fail(ErrorKind::kNotFound, quote(database.name()), " has no partitions; leave out --partition");
  }
  fail(ErrorKind::kNotFound, "no record of ", quote(database.name()), " has ", quote(*partition),
       " in ", quote(column), ", so there is no such partition");
}

bool DescriptionFetch::advance() {
  if (!describe_) describe_ = parties_.start<DescribeCall>(party_, target_.request());
  if (!catalog_) return describe_->is_done() && take_description();
  try {
    if (!catalog_->is_done()) return false;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kStale || restarts_left_-- == 0) throw;
    describe_ = nullptr;
    catalog_ = nullptr;
    return advance();
  }
  described.catalog = std::move(catalog_->catalog());
  return true;
}

// Returns true if there is no catalog to wait for.
bool DescriptionFetch::take_description() {
  described = {std::move(describe_->description())};
  described.database = target_.find(described.server);
  described.server.clear_databases();
  const v1::Manifest& manifest = described.database.manifest();
  open_layout(manifest);  // refuses impossible sizes before any are allocated
  if (manifest.catalog_bytes() == 0) return true;
  if (auto catalog = CachedDownloads(target_.cache, parties_, described.database).find_catalog()) {
    described.catalog = std::move(*catalog);
    described.is_catalog_cached = true;
    return true;
  }
  if (manifest.catalog_bytes() > target_.most_catalog_bytes) {
    fail(ErrorKind::kInput, "the catalog has ", format_size(manifest.catalog_bytes()),
         ", past --max-download");
  }
  catalog_ = parties_.start<CatalogCall>(party_, described.database);
  return false;
}

}  // namespace blindfetch
