// Sorts any number of keyed entries in bounded memory: sorted runs on disk, then merges.
#pragma once

#include <filesystem>
#include <functional>
#include <string_view>
#include <vector>

#include "base/spool.h"

namespace blindfetch {

// A key and its value, as views of bytes that the entry does not own.
struct Entry {
  uint64_t hash;
  uint64_t line;  // of the input; no two entries share one
  std::string_view key;
  ByteView value;
};

// An external merge sort of entries.
class EntrySorter {
 public:
  using Visit = std::function<void(const Entry&)>;

  // The sorter holds about `memory` bytes, and spills the rest to nameless files in `folder`.
  EntrySorter(size_t memory, const std::filesystem::path& folder);

  // Copies an entry in.
  void add(const Entry& entry);
  // Calls `visit` for every entry, in order of hash, key and line. An entry is valid only during
  // its call. This may be called once.
  void drain(const Visit& visit);

 private:
  struct Held {
    uint64_t hash;
    size_t offset;
  };

  void drain_held(const Visit& visit);
  void spill();
  void merge(size_t first_run, size_t count, const Visit& visit);

  size_t memory_;
  size_t largest_ = 1;  // of the entries
  std::filesystem::path folder_;
  Bytes arena_;
  std::vector<Held> held_;
  Spool runs_;
  std::vector<uint64_t> bounds_{0};  // run i lies between bounds i and i + 1
};

}  // namespace blindfetch
