// Builds a table's slots from records in any order, in memory that does not grow with them.
#pragma once

#include <span>

#include "layouts/entry_sorter.h"
#include "layouts/keys/key_format.h"
#include "layouts/table/reader.h"

namespace blindfetch::table {

enum class OnDuplicate : uint8_t { kAll, kFirst, kLast, kError };

inline constexpr std::array kOnDuplicateNames{"all", "first", "last", "error"};
// An empty name is "all".
OnDuplicate on_duplicate_named(std::string_view name);

inline constexpr uint64_t kDefaultMaxValue = 256 * kKiB;

struct BuildOptions {
  // Those that a table's updates keep to.
  void save_rules(v1::TableLayout& schema) const;
  std::string key_format = "text";  // kWordFormat files each record under its words
  OnDuplicate on_duplicate = OnDuplicate::kAll;
  uint64_t max_value = kDefaultMaxValue;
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
  struct Recent {
    std::string key;
    uint64_t first_line = 0;
    uint64_t bytes = 0;  // of its records, at the least
  };

  void check_early(std::string_view key, uint64_t hash, uint64_t bytes, uint64_t line);

  BuildOptions options_;
  v1::TableLayout schema_;
  const KeyFormat* format_;
  Column words_;
  EntrySorter sorter_;
  Bytes record_;
  std::vector<Recent> recent_;  // by their keys' hashes
  uint64_t added_ = 0;
  KeyCounts counts_;
  Unfiled unfiled_;
};

}  // namespace blindfetch::table
