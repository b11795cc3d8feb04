#include "ingest/readers/json_import.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "ingest/readers/columns.h"
#include "ingest/readers/json_records.h"
#include "ingest/readers/json_splitter.h"
#include "layouts/keys/json_key.h"

namespace blindfetch {
namespace {

enum class JsonForm : uint8_t { kLines, kObjects, kMap };

// What a file's first object shows, as far as it lies within the text that was looked at.
struct FirstObject {
  FirstObject(std::string_view text, const std::set<std::string>& wanted) {
    JsonSplitter json(
        [&text](ByteSpan into) {
          const size_t size = std::min(into.size(), text.size());
          std::ranges::copy(bytes_of(text).first(size), into.begin());
          text.remove_prefix(size);
          return size;
        },
        {});
    std::string name;  // of the member whose value is being read
    try {
      json.take('{');
      const uint64_t first_line = json.line();
      json.for_each_item('}', [&] {
        name = find_json_key("{\"\":" + json.next_name() + '}', nullptr).text;
        has_wanted = has_wanted || wanted.contains(name);
        see(name, json.next_value());
        name.clear();
      });
      const uint64_t last_line = json.line();
      is_followed = json.peek() != JsonSplitter::kEnd;
      is_one_line = last_line == first_line && (!is_followed || json.line() > last_line);
    } catch (const Error&) {
      // Either the text ends here, or the reading proper will meet the same fault.
      if (!name.empty()) see(name, json.value());
    }
  }

  void see(const std::string& name, std::string_view value) {
    if (value.empty() || value == "null") return;
    types.insert(value[0] == '"' || value[0] == '{' || value[0] == '[' ? value[0] : '0');
    if (value.starts_with("[{") && ++lists_of_objects == 1) list_name = name;
    if (value.starts_with('[')) ++lists;
  }

  // As in {"count": 2, "data": [{...}, {...}]}.
  bool wraps_records() const { return lists_of_objects == 1 && (lists == 1 || types.size() > 1); }

  bool has_wanted = false;
  bool is_followed = false;
  bool is_one_line = false;
  std::set<char> types;
  size_t lists = 0;
  size_t lists_of_objects = 0;
  std::string list_name;
};

JsonForm infer_json_form(InputStream& input, const TableSource& source) {
  // The top-level members that the options may mean.
  std::set<std::string> wanted;
  bool suits_map = true;
  for (const std::optional<std::string>& option : {source.key, source.partition}) {
    if (!option) continue;
    wanted.insert(*option);
    for (const std::string& part : split_names(*option)) {
      const std::string outermost = part.substr(0, part.find('.'));
      wanted.insert({part, outermost});
      suits_map = suits_map && (outermost == "key" || outermost == "value");
    }
  }
  const FirstObject first(input.look_ahead(8 * kMiB), wanted);
  const JsonForm records = first.is_one_line ? JsonForm::kLines : JsonForm::kObjects;
  if (first.is_followed || first.has_wanted) return records;
  if (first.wraps_records()) {
    fail(ErrorKind::kInput, "it is one JSON object, whose records seem to be in the member ",
         quote(first.list_name), "; take them out with `jq -c '.[", quote(first.list_name),
         "][]' FILE > out.jsonl`, or give --format map or --format jsonl");
  }
  if (!suits_map) return records;
  if (!first.is_one_line) return JsonForm::kMap;
  if (wanted.empty() && first.types.size() > 1) {
    input.note("its one object is read as one record; for a record a member, give --format map");
    return records;
  }
  input.note("each member of its one object is a record; if that is one, give --format jsonl");
  return JsonForm::kMap;
}

// Numbers the records, since all may be on one line.
class JsonDocument {
 public:
  JsonDocument(InputStream& input, const TableSource& source, const RecordSink& sink)
      : input_(input),
        source_(source),
        sink_(sink),
        json_(std::bind_front(&InputStream::read, &input), source.lines) {}

  // Arrays of objects that follow each other, as the pages of an export do, are read as one.
  void read_arrays() {
    json_.take('[');
    const int first = json_.peek();
    const bool has_objects = first == '{' || first == ']';
    if (!has_objects) start_list(source_.key.value_or("key"), source_, sink_, kUnit);
    do {
      json_.for_each_item(']', [&] { has_objects ? read_object() : read_key(); });
    } while (has_objects && json_.take('['));
    if (json_.peek() == '[') refuse_rows(json_.line(), "@csv");
    require_end();
    if (has_objects) records().finish();
  }

  void read_objects() {
    while (json_.peek() != JsonSplitter::kEnd) read_object();
    records().finish();
  }

  void read_map() {
    if (!json_.take('{')) json_.refuse_next("the { that opens a map");
    json_.for_each_item('}', [&] {
      const uint64_t line = json_.line();
      const std::string name = json_.next_name();
      add(R"({"key":)" + name + R"(,"value":)" + json_.next_value() + '}', line);
    });
    require_end();
    records().finish();
  }

 private:
  static constexpr std::string_view kUnit = "record";

  [[noreturn]] static void refuse_rows(uint64_t line, std::string_view filter) {
    fail_at_line(line,
                 "its records are arrays, whose cells have no names; convert it with `jq -r '",
                 filter, "' FILE > out.csv`");
  }

  JsonRecords& records() {
    if (records_) return *records_;
    if (sink_.describe) sink_.describe({.unit = kUnit});
    return records_.emplace(source_, sink_);
  }

  void read_object() {
    const uint64_t line = json_.line();
    const std::string& record = json_.next_value();
    if (!record.starts_with('{')) {
      fail_at_line(line, quote(record), " is not a JSON object, as every record must be");
    }
    add(record, line);
  }

  void read_key() {
    const uint64_t line = json_.line();
    const std::string& element = json_.next_value();
    if (element.starts_with('[')) refuse_rows(line, ".[] | @csv");
    require_text(element, line);
    const JsonKey key = find_json_key("{\"\":" + element + '}', nullptr);
    if (!key.fault.empty()) {
      fail_at_line(line, quote(element), " is not a JSON string or number; an array's elements ",
                   "must all be those, or all be objects");
    }
    sink_.add(key.text, {&key.text, 1}, ++count_);
  }

  void add(const std::string& record, uint64_t line) {
    require_text(record, line);
    const std::string fault = records().add(record, ++count_);
    if (fault.empty()) return;
    // The parser's column would be one of the record without its spaces.
    fail_at_line(line, fault.starts_with("invalid JSON")
                           ? "invalid JSON in the record that starts here, " + quote(record)
                           : fault);
  }

  void require_text(std::string_view value, uint64_t line) const {
    if (is_utf8(value)) return;
    fail_at_line(line, quote(value), " is not valid ", printable(input_.encoding()),
                 "; name its encoding with --encoding, such as windows-1252");
  }

  void require_end() {
    if (json_.peek() != JsonSplitter::kEnd) json_.refuse_next("the end of the file");
  }

  const InputStream& input_;
  const TableSource& source_;
  const RecordSink& sink_;
  JsonSplitter json_;
  std::optional<JsonRecords> records_;
  uint64_t count_ = 0;
};

}  // namespace

bool looks_like_json(std::string_view start) {
  start = trim_ascii(start);
  if (start.empty()) return false;
  std::string_view rest = trim_ascii(start.substr(1));
  if (start[0] == '{') return rest.starts_with('"') || rest == "}";
  if (start[0] != '[' || rest.empty()) return false;
  if (rest == "]" || rest[0] == '{' || rest[0] == '"' || rest[0] == '[') return true;
  // A line of a log may start with a number in brackets too.
  const size_t digits = std::min(rest.find_first_not_of("0123456789+-.eE"), rest.size());
  rest = trim_ascii(rest.substr(digits));
  return digits > 0 && (rest.starts_with(',') || rest == "]");
}

void import_json(InputStream& input, const TableSource& source, const RecordSink& sink) {
  const std::string_view start = trim_ascii(input.look_ahead(kMiB));
  JsonDocument document(input, source, sink);
  if (source.format != "map" && start.starts_with('[')) {
    document.read_arrays();
    return;
  }
  JsonForm form = source.format == "map" ? JsonForm::kMap : JsonForm::kLines;
  if (source.format != "map" && start.starts_with('{')) form = infer_json_form(input, source);
  if (form == JsonForm::kMap) {
    document.read_map();
  } else if (form == JsonForm::kObjects) {
    document.read_objects();
  } else {
    import_text(input, "jsonl", source, sink);
  }
}

}  // namespace blindfetch
