#include "client/core/description.h"

#include "base/error.h"
#include "base/progress.h"
#include "base/text.h"
#include "layouts/keys/key_format.h"
#include "layouts/layout.h"

namespace blindfetch {
namespace {

// Weighing an offer takes time, so a description must not be full of them.
constexpr int kMostOffers = 32;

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

Bytes fetch_catalog(Connection& server, const Target& target, const v1::Database& database) {
  const uint64_t size = database.manifest().catalog_bytes();
  Bytes catalog;
  if (size == 0) return catalog;
  if (size > target.most_catalog_bytes) {
    fail(ErrorKind::kInput, "the catalog has ", format_size(size), ", past --max-download");
  }
  v1::CatalogRequest request;
  request.set_database(database.name());
  request.set_version(database.manifest().version());
  Progress progress("reading the catalog", size);
  catalog.reserve(size);
  server.catalog(request, [&](ByteView piece) {
    if (piece.empty() || piece.size() > size - catalog.size()) {
      fail(ErrorKind::kVerification,
           "the catalog is not the size that the server described; do not trust this server");
    }
    append(catalog, piece);
    progress.advance(piece.size());
  });
  return catalog;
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

v1::DescribeResponse Target::describe(Connection& server) const {
  v1::DescribeResponse description = server.describe(request());
  for (const v1::Database& database : description.databases()) {
    if (database.offers_size() > kMostOffers ||
        database.client_limits().schemes_size() > kMostOffers) {
      fail(ErrorKind::kVerification, "the server makes more than ", kMostOffers,
           " offers for one database; do not trust this server");
    }
  }
  return description;
}

Described describe_database(Connection& server, const Target& target) {
  for (int tries_left = 2;; --tries_left) {
    Described described{target.describe(server)};
    described.database = target.find(described.server);
    described.server.clear_databases();
    open_layout(
        described.database.manifest());  // refuses impossible sizes before any are allocated
    try {
      described.catalog = fetch_catalog(server, target, described.database);
      return described;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kStale || tries_left == 0) throw;
    }
  }
}

}  // namespace blindfetch
