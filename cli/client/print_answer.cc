#include "cli/client/print_answer.h"

#include <algorithm>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "cli/common/shell_word.h"
#include "layouts/registry.h"
#include "layouts/table/reader.h"
#include "proto/base64.h"

namespace blindfetch {
namespace {

std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

bool holds_json(const v1::Manifest& manifest) {
  return manifest.table().record_format() == table::kJson;
}

size_t characters(const std::string& text) {
  size_t count = 0;
  for_each_character(text, [&](char32_t /*code*/, std::string_view /*bytes*/) { ++count; });
  return count;
}

std::string record_text(const v1::Manifest& manifest, const Record& record) {
  if (holds_json(manifest)) return printable_json(record[0]) + '\n';
  std::vector<std::string> labels;
  size_t widest = 0;
  for (const std::string& column : cell_names(manifest)) {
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

std::string root_hex(const merkle::Proof& proof) {
  return to_hex(merkle::root_of(proof).value_or(Digest{}));
}

}  // namespace

std::string record_json(const v1::Manifest& manifest, const Record& record) {
  if (holds_json(manifest)) return record[0];
  std::vector<std::string> members;
  for (const std::string& column : cell_names(manifest)) {
    members.push_back(json_string(column) + ": " + json_string(record[members.size()]));
  }
  return '{' + join(members) + '}';
}

void write_json(const v1::Manifest& manifest, const std::string& key, const Answer& answer,
                const Write& write) {
  write(printable_json(R"({"key": )" + json_string(key) + R"(, "found": )" +
                       (answer.found ? "true" : "false")));
  if (has_records(manifest)) {
    write(R"(, "records": [)");
    for (const Record& record : answer.records) {
      if (&record != answer.records.data()) write(", ");
      write(printable_json(record_json(manifest, record)));
    }
    write("]");
    if (answer.too_many > 0) write(concat(R"(, "too_many": )", answer.too_many));
    if (answer.has_more)
      write(*answer.has_more
                ? R"(, "more": true, "after": )" + printable_json(json_string(answer.last_key))
                : R"(, "more": false)");
  }
  if (!has_records(manifest) && answer.found) {
    write(R"(, "base64": ")");
    answer.bytes.for_each_piece([&](ByteView piece) { write(to_base64(piece)); }, 3 * 256 * kKiB);
    write("\"");
  }
  write("}\n");
}

void write_escaped(const ByteSource& bytes, const Write& write) {
  std::string held;  // since the last line end or tab
  bytes.for_each_piece([&](ByteView piece) {
    std::string text;
    for (const char c : text_of(piece)) {
      if (c == '\n' || c == '\t') {
        text += printable(std::exchange(held, {})) + c;
        continue;
      }
      held += c;
      if (held.size() < 4100) continue;
      // Short of the end, where a character may not be whole yet.
      const size_t size = whole_characters(held, 4096);
      text += printable(held.substr(0, size));
      held.erase(0, size);
    }
    write(text);
  });
  if (!held.empty()) write(printable(held) + '\n');
}

std::string unfit_json(const std::string& key, const std::string& reason) {
  return printable_json(concat(R"({"key": )", json_string(key), R"(, "found": false, "error": )",
                               json_string(reason), '}')) +
         '\n';
}

std::string proof_json(const std::string& key, const std::optional<merkle::Proof>& proof,
                       bool verified) {
  std::string json = R"({"key": )" + json_string(key);
  if (!proof) return printable_json(json + R"(, "found": false})") + '\n';
  std::vector<std::string> path;
  path.reserve(proof->path.size());
  for (const Digest& node : proof->path) path.push_back(json_string(to_hex(node)));
  json += concat(R"(, "found": true, "verified": )", verified ? "true" : "false",
                 R"(, "leaf_index": )", proof->index, R"(, "tree_size": )", proof->size,
                 R"(, "leaf_hash": ")", to_hex(proof->leaf), R"(", "root_hash": ")",
                 root_hex(*proof), R"(", "path": [)", join(path), "]}");
  return printable_json(json) + '\n';
}

std::string proof_text(const std::string& key, const std::optional<merkle::Proof>& proof,
                       bool verified) {
  if (!proof) return printable(key) + ": not found\n";
  std::string text = concat(
      "leaf ", proof->index, " of ", proof->size,
      verified ? ": verified" : ": not verified; `blindfetch proof` checks it against your root",
      "\nhash: ", to_hex(proof->leaf), "\nroot: ", root_hex(*proof), '\n');
  for (const Digest& node : proof->path) {
    text += concat(&node == proof->path.data() ? "path: " : "      ", to_hex(node), '\n');
  }
  return text;
}

std::string catalog_line(const files::Entry& entry, bool json) {
  if (!json) return concat(std::setw(12), entry.size, "  ", printable(entry.name), '\n');
  return printable_json(concat(R"({"name": )", json_string(std::string(entry.name)),
                               R"(, "size": )", entry.size, '}')) +
         '\n';
}

std::string partition_line(const v1::PartitionList::Entry& entry, bool json) {
  if (!json)
    return concat(std::setw(12), entry.record_count(), "  ", printable(entry.value()), '\n');
  return printable_json(concat(R"({"partition": )", json_string(entry.value()), R"(, "records": )",
                               entry.record_count(), '}')) +
         '\n';
}

void write_records(const v1::Manifest& manifest, const std::string& key, const Answer& answer,
                   const Write& write) {
  if (!answer.found) write(printable(key) + ": not found\n");
  if (answer.too_many > 0)
    write(concat(printable(key), ": ", answer.too_many, " records, too many\n"));
  for (const Record& record : answer.records) {
    if (&record != answer.records.data()) write("\n");
    write(record_text(manifest, record));
  }
  if (answer.has_more.value_or(false)) {
    write(concat('\n', printable(key), ": there are more; give --after ",
                 shell_word(answer.last_key), '\n'));
  }
}

}  // namespace blindfetch
