#include "tests/support/databases.h"

#include <random>

#include "base/error.h"
#include "ingest/update.h"
#include "layouts/registry.h"
#include "tests/support/files.h"

namespace blindfetch::testing {

SharedDatabase build_path(const std::filesystem::path& path, const BuildOptions& options,
                          std::ostream& notices) {
  File output = File::temporary();
  build_database(Input::open(path), options, {output}, notices);
  return std::make_shared<const Database>(std::move(output));
}

SharedDatabase build(const std::string& name, std::string_view contents,
                     const BuildOptions& options) {
  const Folder folder;
  return build_path(folder.write(name, contents), options);
}

SharedDatabase build_files(const std::map<std::string, std::string>& files,
                           const BuildOptions& options) {
  const Folder folder;
  for (const auto& [name, contents] : files) folder.write(name, contents);
  return build_path(folder.path(), options);
}

SharedDatabase build_array(std::string_view records, uint64_t record_size) {
  return build("records.bin", records, {.record_size = record_size});
}

Snapshot with_changes(const Snapshot& earlier, const std::string& name, std::string_view upserts,
                      std::string_view deletes, const BuildOptions& options) {
  const Folder folder;
  File output = File::temporary();
  const Changes changes{folder.write(name, upserts), folder.write("deletes", deletes), true};
  if (!update_database(earlier, changes, options, {output}, std::cerr).is_written) return earlier;
  const auto top = std::make_shared<const Database>(std::move(output));
  return top->manifest().has_delta() ? Snapshot(earlier.base, top) : Snapshot(top);
}

SharedDatabase compacted(const Snapshot& earlier, const BuildOptions& options) {
  File output = File::temporary();
  compact_database(earlier, options, {output});
  return std::make_shared<const Database>(std::move(output));
}

KeptAnswer read_key(const Database& database, std::string_view key, const KeyOptions& options) {
  const v1::Manifest& manifest = database.manifest();
  const auto layout = open_layout(manifest);
  layout->set_catalog(database.catalog().all());
  layout->set_key_options(options);
  if (const std::string fault = layout->key_fault(key); !fault.empty())
    fail(ErrorKind::kInput, fault);
  std::vector<ByteSource> contents;
  while (contents.size() < lookups_per_key(manifest)) {
    const uint64_t first = layout->locate_part(key, contents.size());
    const ByteSource slots =
        database.slots().slice(first * manifest.slot_size(), lookup_bytes(manifest));
    layout->check_slots(first, contents.emplace_back(slot_contents(slots, manifest)));
  }
  return kept(layout->resolve_parts(key, contents));
}

KeptAnswer kept(const Answer& answer) {
  return {answer.found,    answer.records, answer.bytes.all(), answer.proof,
          answer.too_many, answer.unfit,   answer.has_more,    answer.last_key};
}

std::string prose(size_t bytes, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::string text;
  while (text.size() < bytes) text += concat("word", random() % 300, ' ');
  text.resize(bytes, '.');
  return text;
}

v1::Manifest shaped(uint64_t slot_count, uint64_t slot_size) {
  v1::Manifest manifest;
  manifest.set_slot_count(slot_count);
  manifest.set_slot_size(slot_size);
  manifest.set_slots_per_lookup(1);
  return manifest;
}

std::string numbered_csv(size_t rows) {
  std::string text = "key,value\n";
  for (size_t i = 0; i < rows; ++i) {
    const std::string number = std::to_string(i);
    text.append("key").append(number).append(",value").append(number).append("\n");
  }
  return text;
}

}  // namespace blindfetch::testing
