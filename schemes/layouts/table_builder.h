// Builds a table's slots from records in any order, in memory that does not grow with them.
#pragma once

#include <span>

#include "schemes/layouts/entry_sorter.h"
#include "schemes/layouts/key_format.h"
#include "schemes/layouts/table.h"

namespace blindfetch::table {

enum class OnDuplicate : uint8_t { kAll, kFirst, kLast, kError };

struct BuildOptions {
  std::string key_format = "text";  // kWordFormat files each record under its words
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

// What a table of keywords cannot give.
struct Unfiled {
  uint64_t records = 0;  // with no word
  uint64_t words = 0;    // with too many records
  std::vector<std::string> some_words;
};

// Takes each record that the duplicate policy keeps, encoded, under its key in normal form.
using KeptSink = std::function<void(std::string_view key, ByteView record)>;

class Builder {
 public:
  // `schema` has the record format, the columns and the key column.
  Builder(BuildOptions options, v1::TableLayout schema);

  // `line` rises from call to call, and names the record in errors.
  void add(std::string_view key, std::span<const std::string> cells, uint64_t line);
  // The same for what a KeptSink was given.
  void add_kept(std::string_view key, ByteView record);

  // A record of an earlier version, with its key in normal form. It stays, whatever the options
  // say, unless `add` or `remove` names its key.
  void carry_over(std::string_view key, std::span<const std::string_view> cells);
  void remove(std::string_view key, uint64_t line);

  v1::Manifest finish(const SlotSink& sink, const KeptSink& kept = nullptr);
  // After `finish`.
  const KeyCounts& counts() const { return counts_; }
  const Unfiled& unfiled() const { return unfiled_; }

  const BuildOptions& options() const { return options_; }
  const v1::TableLayout& schema() const { return schema_; }

 private:
  std::string normal_key(std::string_view key, uint64_t line) const;

  BuildOptions options_;
  v1::TableLayout schema_;
  const KeyFormat* format_;
  Column words_;
  EntrySorter sorter_;
  Bytes record_;
  uint64_t added_ = 0;
  KeyCounts counts_;
  Unfiled unfiled_;
};

}  // namespace blindfetch::table
