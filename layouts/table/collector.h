// Takes records in any order, and sorts them by key in memory that does not grow with them.
#pragma once

#include <set>

#include "layouts/keys/key_rules.h"
#include "layouts/table/grouper.h"

namespace blindfetch::table {

// Whether keys are sorted by their hashes, or by their own bytes.
enum class Order : uint8_t { kByHash, kByKey };

// For an update, it also takes the records of the earlier version and the keys to remove.
class Collector {
 public:
  // `schema` is the input's: its record format, columns and key. Throws kInput for an unknown key
  // format.
  Collector(BuildOptions options, const v1::TableLayout& schema, Order order);

  // Takes a record, and its key unless the schema has `key_parts`. A table of keywords ignores
  // `key`, and stores the record under each of its words. `line` must rise from call to call, and
  // names the record in errors. Throws UnfitKey, and may already throw for the faults that `group`
  // finds.
  void add(std::string_view key, std::span<const std::string> cells, uint64_t line);

  // Takes a key and an encoded record that another collector gave to its KeptSink.
  void add_kept(std::string_view key, ByteView record);

  // Takes an encoded record that has been checked already, with its key in normal form. It stays,
  // whatever the options say, unless an earlier layer has the key. An empty record only hides those
  // of the later layers.
  void carry_over(Layer layer, std::string_view key, ByteView record);

  // In a delta, takes a key as a user types it, and keeps its tombstone unless `add` names it too.
  // Throws UnfitKey.
  void remove(std::string_view key);

  // Returns all the records, once. Throws kInput for a repeated key that the options refuse, or for
  // one that is too large.
  Grouped group(const KeptSink& kept = nullptr);

  // Returns the part of a manifest that follows from these records and not from their slots.
  v1::Manifest describe(const Grouped& grouped) const;

  // These two return totals that are complete only after `group`.
  const KeyCounts& counts() const { return counts_; }
  const Unfiled& unfiled() const { return unfiled_; }

  const BuildOptions& options() const { return options_; }
  // These describe the records as they are stored.
  const v1::TableLayout& schema() const { return manifest_.table(); }
  const StoredRecords& stored() const { return stored_; }

 private:
  struct Recent {
    std::string key;
    uint64_t first_line = 0;
    uint64_t bytes = 0;  // of its records, at the least
  };

  uint64_t rank_of(std::string_view key) const;
  std::vector<std::string> key_parts(std::string_view key,
                                     std::span<const std::string> cells) const;
  std::string range_key(std::span<const std::string> texts);
  void add_words(std::span<const std::string> cells, uint64_t line);
  void file(std::string_view key, uint64_t rank, std::span<const std::string> cells, uint64_t line);
  std::vector<std::string> key_texts(ByteView record) const;
  void note_number_form(const std::string& text);
  void check_early(std::string_view key, uint64_t bytes, uint64_t line);

  BuildOptions options_;
  Order order_;
  v1::Manifest manifest_;
  StoredRecords stored_;
  KeyRules rules_;
  std::vector<Column> key_columns_;  // these two are among the input's
  std::vector<Column> shown_columns_;
  std::vector<bool> is_shown_seen_;
  std::set<std::string> range_kinds_;  // of the earlier version and the input
  EntrySorter sorter_;
  Bytes record_;
  std::vector<Recent> recent_;  // by their keys' hashes
  uint64_t added_ = 0;
  uint64_t number_ = 0;  // these three are counted in a table of keywords
  uint64_t input_bytes_ = 0;
  uint64_t filed_bytes_ = 0;
  KeyCounts counts_;
  Unfiled unfiled_;
};

}  // namespace blindfetch::table
