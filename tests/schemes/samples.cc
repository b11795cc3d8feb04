#include "tests/schemes/samples.h"

#include <map>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "planner/lookup_price.h"
#include "tests/support/files.h"
#include "tests/support/logs.h"

namespace blindfetch::testing {
namespace {

// Rows of a key and a value, neither of which needs quoting.
Sample table_sample(const std::vector<Record>& rows, const std::vector<std::string>& keys) {
  std::string text = "key,value\n";
  std::map<std::string, std::vector<Record>> by_key;
  for (const Record& row : rows) {
    text += row[0] + ',' + row[1] + '\n';
    by_key[row[0]].push_back(row);
  }
  Sample sample{build("table.csv", text), keys, {}};
  for (const std::string& key : keys) sample.answers.push_back({!by_key[key].empty(), by_key[key]});
  return sample;
}

std::vector<Record> numbered_rows(size_t count) {
  std::vector<Record> rows;
  rows.reserve(count);
  for (size_t i = 0; i < count; ++i) rows.push_back({concat("key", i), concat("value", i)});
  return rows;
}

Sample random_array(size_t count, size_t record_size) {
  return array_sample(random_bytes(count * record_size), record_size, {count - 1, 0, count / 2});
}

Sample repeated_key() {
  std::vector<Record> rows = numbered_rows(2000);
  for (size_t i = 0; i < rows.size(); i += 2) rows[i][0] = "often";
  rows[3][0] = rows[5][0] = "twice";
  return table_sample(rows, {"often", "twice", "key1", "key0"});
}

Sample one_long_value() {
  std::vector<Record> rows = numbered_rows(500);
  rows[77][1] = std::string(200000, 'x');
  return table_sample(rows, {"key77", "key78", "absent"});
}

// Past two windows, with repeats and misses.
Sample many_keys() {
  std::vector<std::string> keys;
  keys.reserve(150);
  for (size_t i = 0; i < 150; ++i) keys.push_back(concat("key", i * i % 130));
  return table_sample(numbered_rows(100), keys);
}

Sample world_text() {
  const Record decomposed{"Zu\u0308rich", "\u0627\u0644\u0642\u0627\u0647\u0631\u0629"};
  const Record composed{"\u6771\u4EAC", "caf\u00E9 \U0001F5FC"};
  const std::string text = concat("\uFEFFkey,value\n", decomposed[0], ',', decomposed[1], '\n',
                                  composed[0], ',', composed[1], '\n');
  return {build("table.csv", text),
          {"Z\u00FCrich", " \u6771\u4EAC ", "Zurich"},
          {{true, {decomposed}}, {true, {composed}}, {}}};
}

Sample files_sample(const std::map<std::string, std::string>& files,
                    const std::vector<std::string>& names) {
  Sample sample{build_files(files), names, {}};
  for (const std::string& name : names) {
    const std::string contents = files.contains(name) ? files.at(name) : "";
    sample.answers.push_back({files.contains(name), {}, {contents.begin(), contents.end()}});
  }
  return sample;
}

Sample uneven_files() {
  const std::string far = "\u6771\u4EAC/\u0645\u0644\u0641";
  return files_sample({{"large", random_bytes(30000)},
                       {"empty", ""},
                       {"zero", std::string(1, 0)},
                       {far, random_bytes(20000, 2)},
                       {"a/b/c", random_bytes(9000, 3)}},
                      {"a/b/c", "empty", "absent", far, "zero", "large"});
}

Sample json_lines() {
  const std::string record = R"({"id": 7, "big": 12345678901234567890123, "at": [1.50]})";
  return {
      build("table.jsonl", record + "\n{\"id\": \"x\"}\n"), {"7", "8"}, {{true, {{record}}}, {}}};
}

Sample nested_ranges() {
  std::string text = "block,name\n10.0.0.0/8,wide\n";
  for (size_t i = 0; i < 200; ++i) text += concat("10.", i, ".0.0/17,net", i, '\n');
  const Record wide{"10.0.0.0/8", "wide"};
  return {build("geo.csv", text, {.range = "block"}),
          {"10.199.0.7", "10.3.200.1", "11.0.0.0"},
          {{true, {{"10.199.0.0/17", "net199"}, wide}}, {true, {wide}}, {}}};
}

Sample sorted_keys() {
  return {build("words.csv", numbered_csv(300), {.sorted = true, .page = 3}),
          {"key299", "key", "key0"},
          {{true, {{"key299", "value299"}}}, {}, {true, {{"key0", "value0"}}}}};
}

Sample compressed_table() {
  std::string text = "key,value\n";
  for (size_t i = 0; i < 12; ++i) text += concat("key", i, ',', prose(1000 * i, i), '\n');
  const SharedDatabase database = build("long.csv", text, {.price = lookup_price});
  if (database->manifest().table().compression().empty()) throw std::logic_error("it is plain");
  return {database, {"key11", "absent"}, {{true, {{"key11", prose(11000, 11)}}}, {}}};
}

Sample searched_titles() {
  return {build("books.csv", "id,text\n1,black cat\n2,black dog\n3,white cat\n",
                {.keywords = "text", .show = {"id"}}),
          {"cat black", "white dog", "cat"},
          {{true, {{"1"}}}, {}, {true, {{"1"}, {"3"}}}}};
}

Sample hashes_sample() {
  const auto hash = [](size_t i) { return concat(std::string(36, '0'), 1000 + i); };
  std::string text;
  for (size_t i = 0; i < 700; ++i) text += concat(hash(i), ':', i * i, '\n');
  return {build("pwned.txt", text),
          {hash(699), hash(700), hash(1)},
          {{true, {{hash(699), "488601"}}}, {}, {true, {{hash(1), "1"}}}}};
}

Sample log_sample() {
  const Leaves leaves = numbered_leaves(300);
  const KeptAnswer last{.found = true, .proof = plain_proof(leaves, 299)};
  const merkle::Proof early = plain_proof(leaves, 7);
  return {build_log(leaves),
          {"299", to_hex(early.leaf), "300", to_hex(Digest{})},
          {last, {.found = true, .proof = early}, {}, {}}};
}

}  // namespace

Sample every_record(size_t count, size_t record_size) {
  std::vector<size_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return array_sample(random_bytes(count * record_size), record_size, indices);
}

Sample numbered_table(size_t rows) {
  return table_sample(numbered_rows(rows), {"key0", "absent", concat("key", rows - 1)});
}

Sample array_sample(const std::string& records, size_t record_size,
                    const std::vector<size_t>& indices) {
  Sample sample{build_array(records, record_size), {}, {}};
  for (const size_t index : indices) {
    const ByteView record = bytes_of(records).subspan(index * record_size, record_size);
    sample.keys.push_back(std::to_string(index));
    sample.answers.push_back({true, {}, Bytes(record.begin(), record.end())});
  }
  return sample;
}

std::vector<NamedSample> samples() {
  std::vector<NamedSample> all{
      {"table_of_1000", [] { return numbered_table(1000); }, Effort::kBrief},
      {"table_of_200000", [] { return numbered_table(200000); }, Effort::kLarge},
      {"empty_value", [] { return table_sample({{"a", ""}, {"b", "0"}}, {"a", "b", "", "c"}); }},
      {"repeated_key", repeated_key},
      {"one_long_value", one_long_value},
      {"many_keys", many_keys, Effort::kLarge},
      {"world_text", world_text},
      {"json_lines", json_lines},
      {"all_of_1001", [] { return every_record(1001, 9); }, Effort::kLarge},
      {"wide_slots", [] { return random_array(3, 300000); }},
      {"slots_past_a_stripe", [] { return array_sample(random_bytes(10000002), 5000001, {1}); },
       Effort::kLarge},
      {"uneven_files", uneven_files},
      {"hashes_of_700", hashes_sample},
      {"log_of_300", log_sample},
      {"nested_ranges", nested_ranges},
      {"sorted_keys", sorted_keys},
      {"compressed_table", compressed_table},
      {"searched_titles", searched_titles},
      {"no_files", [] { return files_sample({}, {"a"}); }},
  };
  for (const size_t rows : {0U, 1U, 2U, 100U}) {
    all.push_back({concat("table_of_", rows), [=] { return numbered_table(rows); }});
  }
  for (const size_t size : {1U, 2U, 3U, 9U}) {
    all.push_back({concat("records_of_", size), [=] { return random_array(65536, size); }});
  }
  // With their 8 check bytes: one under, at and over 2,048 and 4,096 bytes.
  for (const size_t size : {2039U, 2040U, 2041U, 4087U, 4088U, 4089U}) {
    all.push_back({concat("records_of_", size), [=] { return random_array(37, size); }});
  }
  for (const int byte : {0x00, 0x80, 0xFF}) {
    all.push_back({concat("filled_with_", byte),
                   [=] {
                     return array_sample(std::string(size_t{5000} * 2040, static_cast<char>(byte)),
                                         2040, {0, 4999});
                   },
                   Effort::kLarge});
  }
  return all;
}

}  // namespace blindfetch::testing
