#include "ingest/readers/json_records.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "ingest/readers/columns.h"
#include "layouts/keys/json_key.h"
#include "layouts/table/reader.h"

namespace blindfetch {
namespace {

// A member of that whole name comes before a path such as user.id.
bool has_json_path(const nlohmann::json& record, const std::string& path) {
  if (record.contains(path)) return true;
  const nlohmann::json* within = &record;
  for (size_t start = 0; start <= path.size();) {
    const size_t end = std::min(path.find('.', start), path.size());
    const auto found = within->find(path.substr(start, end - start));
    if (found == within->end()) return false;
    within = &*found;
    start = end + 1;
  }
  return true;
}

// Empty where the key is simply one top-level member. `first` is empty if there is no record.
std::vector<std::string> json_key_parts(const std::string& key, const std::string& first) {
  if (key.find_first_of(",.") == std::string::npos) return {};
  std::vector<std::string> parts = split_names(key);
  if (first.empty()) return parts;
  if (!find_json_texts(first, &key).fault.empty()) return {};  // which also bounds its depth
  const nlohmann::json record = nlohmann::json::parse(first);
  if (record.contains(key)) return {};
  for (const std::string& part : parts) {
    if (has_json_path(record, part)) continue;
    fail(ErrorKind::kInput, "the first record has no member ", quote(part), " for the key");
  }
  return parts;
}

}  // namespace

JsonRecords::JsonRecords(const TableSource& source, const RecordSink& sink)
    : source_(source), sink_(sink) {
  if (source.has_keywords) start("");
}

void JsonRecords::start(const std::string& first) {
  has_started_ = true;
  schema_.set_record_format(std::string(table::kJson));
  schema_.set_key_column(source_.key.value_or("key"));
  schema_.set_partition_column(source_.partition.value_or(""));
  if (source_.key && !source_.has_keywords) {
    const std::vector<std::string> parts = json_key_parts(*source_.key, first);
    schema_.mutable_key_parts()->Assign(parts.begin(), parts.end());
    if (!parts.empty()) schema_.set_key_column(join(parts, ","));
  } else if (!first.empty()) {
    schema_.set_key_column(find_json_key(first, nullptr).member);
  }
  sink_.start(schema_);
}

std::string JsonRecords::add(const std::string& record, uint64_t line) {
  if (!has_started_) start(record);
  const std::string* member = &schema_.key_column();
  const bool has_one_key = !source_.has_keywords && schema_.key_parts().empty();
  const JsonKey key = has_one_key ? find_json_key(record, member) : JsonKey();
  if (!has_one_key || !key.fault.empty()) {
    if (std::string fault = find_json_texts(record, member).fault; !fault.empty()) return fault;
  }
  if (key.fault.empty()) {
    sink_.add(key.text, {&record, 1}, line);
  } else if (sink_.add_keyless) {
    sink_.add_keyless(key.fault, {&record, 1}, line);
  } else {
    return key.fault;
  }
  return "";
}

void JsonRecords::finish() {
  if (!has_started_) start("");
}

}  // namespace blindfetch
