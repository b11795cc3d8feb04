// Builds a table's slots from records in any order, in memory that does not grow with them.
#pragma once

#include <span>

#include "layouts/entry_sorter.h"
#include "layouts/keys/key_format.h"
#include "layouts/table/reader.h"

namespace blindfetch::table {

// What to do with records that share a key: keep all, the first or the last, or refuse the input.
enum class OnDuplicate : uint8_t { kAll, kFirst, kLast, kError };

inline constexpr std::array kOnDuplicateNames{"all", "first", "last", "error"};
// Returns the rule with that name, where an empty name is "all". Throws kInput for an unknown one.
OnDuplicate on_duplicate_named(std::string_view name);

inline constexpr uint64_t kDefaultMaxValue = 256 * kKiB;

// What one look-up costs: a score to compare, and its traffic.
struct Price {
  double score;
  uint64_t bytes;
};

// Returns the price of a look-up in a database with the sizes of this manifest.
using LookupPrice = std::function<Price(const v1::Manifest& sizes)>;

// The settings of a table's builder.
struct BuildOptions {
  // Records `on_duplicate` and `max_value` in the schema, unless they are the defaults, so that the
  // table's updates keep to them.
  void save_rules(v1::TableLayout& schema) const;
  std::string key_format = "text";  // kWordFormat files each record under its words
  OnDuplicate on_duplicate = OnDuplicate::kAll;
  uint64_t max_value = kDefaultMaxValue;  // the most bytes of records under one key
  uint64_t slot_size = 0;                 // zero to choose
  uint64_t batch_keys = 0;  // of a batch code, for which a look-up is one slot; zero for none
  size_t sort_memory = 32 * kMiB;  // in bytes
  std::filesystem::path scratch_folder;
};

// What became of the keys that `add` and `remove` named.
struct KeyCounts {
  uint64_t added = 0;
  uint64_t replaced = 0;
  uint64_t removed = 0;
  uint64_t absent = 0;  // named for removal, but not in the earlier version
};

// What no search of a table of keywords can return.
struct Unfiled {
  uint64_t records = 0;                 // with no word
  uint64_t words = 0;                   // with too many records
  std::vector<std::string> some_words;  // the first ten of those words
};

// Takes each record that the duplicate policy keeps, encoded, under its key in normal form.
using KeptSink = std::function<void(std::string_view key, ByteView record)>;

// Collects records, and then sorts them into slots. For an update, it also takes the records of the
// earlier version and the keys to remove.
class Builder {
 public:
  // `schema` has the record format, the columns and the key column. Throws kInput for an unknown
  // key format, or a slot size that is out of range.
  Builder(BuildOptions options, v1::TableLayout schema);

  // Takes a record. A table of keywords ignores `key`, and stores the record under each of its
  // words. `line` must rise from call to call, and names the record in errors. Throws kInput for a
  // key that does not fit the format, and may already throw for the faults that `finish` finds.
  void add(std::string_view key, std::span<const std::string> cells, uint64_t line);
  // Takes a key and an encoded record that another builder gave to its KeptSink.
  void add_kept(std::string_view key, ByteView record);

  // Takes a record of an earlier version, with its key in normal form. It stays, whatever the
  // options say, unless `add` or `remove` names its key.
  void carry_over(std::string_view key, std::span<const std::string_view> cells);
  // Drops the earlier version's records under a key. Throws kInput, naming `line`, if the key does
  // not fit the format.
  void remove(std::string_view key, uint64_t line);

  // Gives `sink` every slot, and returns the layout's part of the manifest. Throws kInput for a
  // repeated key that the options refuse, or if a key or a look-up would be too large.
  v1::Manifest finish(const SlotSink& sink, const KeptSink& kept = nullptr);
  // These two return totals that are complete only after `finish`.
  const KeyCounts& counts() const { return counts_; }
  const Unfiled& unfiled() const { return unfiled_; }

  // These two return what the builder was made with.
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
