// Builds a table's slots from records in any order, in memory that does not grow with them.
#pragma once

#include <span>

#include "schemes/layouts/entry_sorter.h"
#include "schemes/layouts/key_format.h"
#include "schemes/layouts/layout.h"

namespace blindfetch::table {

enum class OnDuplicate : uint8_t { kAll, kFirst, kLast, kError };

struct BuildOptions {
  std::string key_format = "text";
  OnDuplicate on_duplicate = OnDuplicate::kAll;
  uint64_t max_value = 256 * kKiB;
  uint64_t slot_size = 0;  // zero to choose
  size_t sort_memory = 32 * kMiB;
  std::filesystem::path scratch_folder;
};

// What became of the keys that `add` and `remove` named.
struct KeyCounts {
  uint64_t added = 0;
  uint64_t replaced = 0;
  uint64_t removed = 0;
  uint64_t absent = 0;  // named for removal, but not in the earlier version
};

class Builder {
 public:
  explicit Builder(BuildOptions options);

  // `line` rises from call to call, and names the record in errors.
  void add(std::string_view key, std::span<const std::string> cells, uint64_t line);

  // A record of an earlier version, with its key in normal form. It stays, whatever the options
  // say, unless `add` or `remove` names its key.
  void carry_over(std::string_view key, std::span<const std::string_view> cells);
  void remove(std::string_view key, uint64_t line);

  // `schema` has the record format, the columns and the key column.
  v1::Manifest finish(const v1::TableLayout& schema, const SlotSink& sink);
  // After `finish`.
  const KeyCounts& counts() const { return counts_; }
  uint64_t entries() const { return added_; }

 private:
  std::string normal_key(std::string_view key, uint64_t line) const;

  BuildOptions options_;
  const KeyFormat* format_;
  EntrySorter sorter_;
  Bytes record_;
  uint64_t added_ = 0;
  KeyCounts counts_;
};

}  // namespace blindfetch::table
