#include "tests/support/databases.h"

#include "base/error.h"
#include "tests/support/files.h"

namespace blindfetch::testing {

SharedDatabase build(const std::string& name, std::string_view contents,
                     const BuildOptions& options) {
  const Folder folder;
  File output = File::temporary();
  build_database(File::open(folder.write(name, contents)), options, output, {});
  return std::make_shared<const Database>(std::move(output));
}

SharedDatabase build_array(std::string_view records, uint64_t record_size) {
  return build("records.bin", records, {.record_size = record_size});
}

Answer read_key(const Database& database, std::string_view key) {
  const v1::Manifest& manifest = database.manifest();
  const auto layout = open_layout(manifest);
  const uint64_t first = layout->locate(key);
  const size_t size = manifest.slot_size() - kSlotCheckBytes;
  Bytes contents(manifest.slots_per_lookup() * size);
  for (uint64_t i = 0; i < manifest.slots_per_lookup(); ++i) {
    database.read((first + i) * manifest.slot_size(), ByteSpan(contents).subspan(i * size, size));
  }
  return layout->resolve(key, contents);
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
