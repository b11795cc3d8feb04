#include "ingest/safeguards.h"

#include "base/text.h"

namespace blindfetch {
namespace {

std::string difference(const v1::Manifest& earlier, const v1::Manifest& built) {
  const auto change = [](std::string_view what, const auto& from, const auto& to) {
    return concat("its ", what, " would go from ", from, " to ", to);
  };
  if (built.record_count() < earlier.record_count() - (earlier.record_count() / 2)) {
    return change("records", earlier.record_count(), built.record_count());
  }
  if (earlier.record_count() == 0) return "";  // there is nothing to lose
  if (built.layout() != earlier.layout()) return change("layout", earlier.layout(), built.layout());
  if (built.table().key_column() != earlier.table().key_column()) {
    return change("key column", quote(earlier.table().key_column()),
                  quote(built.table().key_column()));
  }
  if (const std::string& column = earlier.table().partition_column();
      !column.empty() && built.table().partition_column() != column) {
    return change("partition column", quote(column), quote(built.table().partition_column()));
  }
  if (built.array().record_size() != earlier.array().record_size()) {
    return change("record size", earlier.array().record_size(), built.array().record_size());
  }
  if (built.hashes().algorithm() != earlier.hashes().algorithm()) {
    return change("hashes", earlier.hashes().algorithm(), built.hashes().algorithm());
  }
  if (built.key_format() != earlier.key_format()) {
    return change("key format", earlier.key_format(), built.key_format());
  }
  return "";
}

}  // namespace

void require_records(const v1::Manifest& built, const std::string& input_name,
                     const BuildOptions& options) {
  if (built.record_count() > 0 || options.allow_empty) return;
  fail(ErrorKind::kInput, input_name, " has no records; if that is meant, give --allow-empty");
}

void require_like(const v1::Manifest& earlier, const v1::Manifest& built, const std::string& name,
                  const BuildOptions& options) {
  const std::string found = options.force ? "" : difference(earlier, built);
  if (found.empty()) return;
  fail(ErrorKind::kInput, name, " is left as it was, since ", found,
       "; if that is meant, give --force");
}

}  // namespace blindfetch
