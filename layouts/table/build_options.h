// The settings with which records are put into slots, and what is counted meanwhile.
#pragma once

#include <array>
#include <filesystem>

#include "layouts/layout.h"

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
  uint64_t check_bytes = kSlotCheckBytes;  // that end each slot
  size_t sort_memory = 32 * kMiB;          // in bytes
  std::filesystem::path scratch_folder;

  std::vector<std::string> show;  // the columns to keep in a table of keywords; empty for all
  uint64_t search_words = 1;      // the look-ups of a search
  bool limits_growth = true;      // of a table of keywords
  bool may_have_catalog = true;
  bool is_delta = false;  // which keeps a tombstone for each deleted key
  LookupPrice price;  // without it, records are not compressed, and their shape is the usual one
  // Returns words such as "line 7", for messages.
  std::function<std::string(uint64_t line)> name_line = [](uint64_t line) {
    return "line " + std::to_string(line);
  };
};

// What no search of a table of keywords can return.
struct Unfiled {
  uint64_t records = 0;                 // with no word
  uint64_t words = 0;                   // with too many records
  std::vector<std::string> some_words;  // the first ten of those words
};

// Takes each record that the duplicate policy keeps, encoded, under its key in normal form.
using KeptSink = std::function<void(std::string_view key, ByteView record)>;

}  // namespace blindfetch::table
