// Gathers the sorted records of each key, and applies the rules for duplicates and for size.
#pragma once

#include "layouts/entry_sorter.h"
#include "layouts/layers.h"
#include "layouts/table/build_options.h"
#include "layouts/table/stored_records.h"

namespace blindfetch::table {

// All the records of one key: the number by which it is sorted, and their total size.
struct Group {
  uint64_t hash;
  uint64_t bytes;
};

// The records of every key, in order.
struct Grouped {
  explicit Grouped(const std::filesystem::path& scratch_folder)
      : groups(kMiB, scratch_folder), records(kMiB, scratch_folder) {}

  void add(uint64_t hash, ByteView its_records);

  // Calls `visit` for each key's records, end to end.
  void for_each(const std::function<void(const Group&, ByteView records)>& visit) const;

  uint64_t key_count() const { return groups.size() / sizeof(Group); }

  Spool groups;  // a Group for each key
  Spool records;
  uint64_t record_count = 0;
  uint64_t longest = 0;  // of the groups
};

// These throw kInput for a key that the options refuse.
[[noreturn]] void refuse_repeat(const BuildOptions& options, std::string_view key, uint64_t line,
                                uint64_t first_line);
[[noreturn]] void refuse_size(const BuildOptions& options, std::string_view key, uint64_t line,
                              uint64_t bytes);

class Grouper {
 public:
  // All the arguments must outlive it.
  Grouper(const BuildOptions& options, const StoredRecords& stored, uint64_t most_records,
          const KeptSink& kept, Unfiled& unfiled)
      : grouped(options.scratch_folder),
        options_(options),
        stored_(stored),
        most_records_(most_records),
        kept_(kept),
        unfiled_(unfiled) {}

  // Takes the next entry in order. Outside Layer::kInput, one with no value says that its layer has
  // nothing under the key. `close` must follow the last.
  void add(const Entry& entry);
  void close();

  KeyCounts counts;  // of the keys in Layer::kChange
  Grouped grouped;

 private:
  void add_new(const Entry& entry);
  void check_size();
  void keep(ByteView record);

  const BuildOptions& options_;
  const StoredRecords& stored_;
  uint64_t most_records_;
  const KeptSink& kept_;
  Unfiled& unfiled_;
  Bytes held_;  // the open key's records
  uint64_t held_count_ = 0;
  bool open_ = false;
  std::optional<bool> had_earlier_;  // once an entry of a later layer has come
  Group group_{};
  std::string key_;
  uint64_t first_line_ = 0;
  Bytes latest_;
};

}  // namespace blindfetch::table
