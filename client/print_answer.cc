#include "client/print_answer.h"

#include <openssl/evp.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "schemes/layouts/table.h"

namespace blindfetch {
namespace {

std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string base64(ByteView bytes) {
  Bytes text((4 * divide_up(bytes.size(), 3)) + 1);
  EVP_EncodeBlock(text.data(), bytes.data(), static_cast<int>(bytes.size()));
  return {text.begin(), text.end() - 1};
}

bool holds_json(const v1::Manifest& manifest) {
  return manifest.table().record_format() == table::kJson;
}

// A JSON record is passed on as it was written, so no number is rounded or respelled.
std::string record_json(const v1::Manifest& manifest, const Record& record) {
  if (holds_json(manifest)) return record[0];
  std::vector<std::string> members;
  for (const std::string& column : manifest.table().columns()) {
    members.push_back(json_string(column) + ": " + json_string(record[members.size()]));
  }
  return '{' + join(members) + '}';
}

size_t characters(const std::string& text) {
  return static_cast<size_t>(std::ranges::count_if(
      text, [](char c) { return (static_cast<uint8_t>(c) & 0xC0U) != 0x80; }));
}

std::string record_text(const v1::Manifest& manifest, const Record& record) {
  if (holds_json(manifest)) return printable_json(record[0]) + '\n';
  std::vector<std::string> labels;
  size_t widest = 0;
  for (const std::string& column : manifest.table().columns()) {
    widest = std::max(widest, characters(labels.emplace_back(printable(column))));
  }
  widest = std::min<size_t>(widest, 40);
  std::string text;
  for (size_t i = 0; i < record.size(); ++i) {
    const std::string gap(1 + widest - std::min(widest, characters(labels[i])), ' ');
    text += labels[i] + ':' + (record[i].empty() ? "" : gap) + printable(record[i]) + '\n';
  }
  return text;
}

}  // namespace

std::string answer_json(const v1::Manifest& manifest, const std::string& key,
                        const Answer& answer) {
  std::string json =
      R"({"key": )" + json_string(key) + R"(, "found": )" + (answer.found ? "true" : "false");
  if (manifest.has_array()) {
    json += R"(, "base64": ")" + base64(answer.bytes) + R"("})";
  } else {
    std::vector<std::string> records;
    records.reserve(answer.records.size());
    for (const Record& record : answer.records) records.push_back(record_json(manifest, record));
    json += R"(, "records": [)" + join(records) + "]}";
  }
  return printable_json(json) + '\n';
}

std::string answer_text(const v1::Manifest& manifest, const std::string& key,
                        const Answer& answer) {
  if (!answer.found) return printable(key) + ": not found\n";
  std::vector<std::string> records;
  records.reserve(answer.records.size());
  for (const Record& record : answer.records) records.push_back(record_text(manifest, record));
  return join(records, "\n");
}

}  // namespace blindfetch
