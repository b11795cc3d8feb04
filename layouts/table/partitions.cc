#include "layouts/table/partitions.h"

#include "base/text.h"
#include "layouts/keys/key_format.h"

namespace blindfetch::table {

std::set<std::string> PartitionColumn::values(std::span<const std::string> cells) const {
  std::set<std::string> all;
  for (const std::string& text : column_.texts(cells)) {
    std::string value = find_key_format("text")->require(text);
    if (value.size() > kKiB) {
      fail(ErrorKind::kInput, "the partition ", quote(value), " has a name of over 1 KiB");
    }
    all.insert(std::move(value));
  }
  if (all.empty()) all.insert("");
  return all;
}

void PartitionColumn::narrow(Answer& answer, const std::string& value) const {
  std::erase_if(answer.records, [&](const Record& record) {
    try {
      return !values(record).contains(value);
    } catch (const Error&) {
      return true;  // no build takes such a record, and a failure here would single out its key
    }
  });
  answer.found = !answer.records.empty();
}

void PartitionColumn::require_few(size_t count) const {
  if (count <= kMaxPartitions) return;
  fail(ErrorKind::kInput, "the column ", quote(name_), " has over ", kMaxPartitions,
       " values, the most for --partition; choose a coarser one");
}

}  // namespace blindfetch::table
