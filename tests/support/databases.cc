#include "tests/support/databases.h"

#include "base/error.h"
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

KeptAnswer read_key(const Database& database, std::string_view key) {
  const v1::Manifest& manifest = database.manifest();
  const auto layout = open_layout(manifest);
  layout->set_catalog(database.catalog().all());
  if (const std::string fault = layout->key_fault(key); !fault.empty())
    fail(ErrorKind::kInput, fault);
  const ByteSource slots =
      database.slots().slice(layout->locate(key) * manifest.slot_size(), lookup_bytes(manifest));
  const ByteSource contents = slot_contents(slots, manifest.slot_size());
  layout->check_slots(layout->locate(key), contents);
  return kept(layout->resolve(key, contents));
}

KeptAnswer kept(const Answer& answer) {
  return {answer.found, answer.records,  answer.bytes.all(),
          answer.proof, answer.too_many, answer.unfit};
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
