#include "layouts/entry_sorter.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "base/spool_reader.h"

namespace blindfetch {
namespace {

constexpr size_t kMostRunsAtOnce = 128;

struct EntryHeader {
  uint64_t hash;
  uint64_t line;
  uint32_t key_bytes;
  uint32_t value_bytes;

  Entry with(const uint8_t* body) const {
    return {hash, line, text_of({body, key_bytes}), {body + key_bytes, value_bytes}};
  }
};

template <class Append>
void write_entry(const Entry& entry, Append append) {
  append(bytes_of(
      std::array{EntryHeader{entry.hash, entry.line, static_cast<uint32_t>(entry.key.size()),
                             static_cast<uint32_t>(entry.value.size())}}));
  append(bytes_of(entry.key));
  append(entry.value);
}

EntrySorter::Visit writer_to(Spool& spool) {
  return [&spool](const Entry& entry) {
    write_entry(entry, [&](ByteView part) { spool.append(part); });
  };
}

Entry entry_at(const uint8_t* start) {
  return load_le<EntryHeader>(start).with(start + sizeof(EntryHeader));
}

bool precedes(const Entry& a, const Entry& b) {
  return std::tie(a.hash, a.key, a.line) < std::tie(b.hash, b.key, b.line);
}

// Reads one run, and discards it as it goes. So a merge needs little more disk than its input had.
class Run {
 public:
  Run(Spool& spool, uint64_t begin, uint64_t end)
      : spool_(&spool), reader_(spool, begin, end), kept_from_(begin), end_(end) {}

  bool advance() {
    constexpr uint64_t kDiscardBytes = 2 * kMiB;
    if (const uint64_t done = end_ - reader_.remaining();
        done - kept_from_ >= kDiscardBytes || done == end_) {
      spool_->discard(kept_from_, done - kept_from_);
      kept_from_ = done;
    }
    if (reader_.remaining() == 0) return false;
    const auto header = load_le<EntryHeader>(reader_.take(sizeof(EntryHeader)).data());
    entry = header.with(reader_.take(size_t{header.key_bytes} + header.value_bytes).data());
    return true;
  }

  Entry entry{};

 private:
  Spool* spool_;
  SpoolReader reader_;
  uint64_t kept_from_;
  uint64_t end_;
};

}  // namespace

EntrySorter::EntrySorter(size_t memory, const std::filesystem::path& folder)
    : memory_(memory), folder_(folder), runs_(kMiB, folder) {
  arena_.reserve(memory);
}

void EntrySorter::add(const Entry& entry) {
  const size_t size = sizeof(EntryHeader) + entry.key.size() + entry.value.size();
  if (!held_.empty() && arena_.size() + size + (held_.size() * sizeof(Held)) > memory_) spill();
  largest_ = std::max(largest_, size);
  held_.push_back({entry.hash, arena_.size()});
  write_entry(entry, [&](ByteView part) { append(arena_, part); });
}

void EntrySorter::drain_held(const Visit& visit) {
  std::ranges::sort(held_, [&](const Held& a, const Held& b) {
    if (a.hash != b.hash) return a.hash < b.hash;
    return precedes(entry_at(&arena_[a.offset]), entry_at(&arena_[b.offset]));
  });
  for (const Held& one : held_) visit(entry_at(&arena_[one.offset]));
  held_.clear();
  arena_.clear();
}

void EntrySorter::spill() {
  drain_held(writer_to(runs_));
  bounds_.push_back(runs_.size());
}

void EntrySorter::merge(size_t first_run, size_t count, const Visit& visit) {
  std::vector<Run> runs;
  runs.reserve(count);
  // A run and the hash of its next entry, which nearly always decides.
  struct Head {
    uint64_t hash;
    Run* run;
  };
  std::vector<Head> heap;
  for (size_t i = first_run; i < first_run + count; ++i) {
    Run& run = runs.emplace_back(runs_, bounds_[i], bounds_[i + 1]);
    if (run.advance()) heap.push_back({run.entry.hash, &run});
  }
  const auto later = [](const Head& a, const Head& b) {
    return a.hash != b.hash ? a.hash > b.hash : precedes(b.run->entry, a.run->entry);
  };
  std::ranges::make_heap(heap, later);
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, later);
    Run& run = *heap.back().run;
    visit(run.entry);
    if (run.advance()) {
      heap.back().hash = run.entry.hash;
      std::ranges::push_heap(heap, later);
    } else {
      heap.pop_back();
    }
  }
}

void EntrySorter::drain(const Visit& visit) {
  if (bounds_.size() == 1) {
    drain_held(visit);
    return;
  }
  spill();
  arena_.shrink_to_fit();
  held_.shrink_to_fit();
  // A merge holds an entry of each run.
  const size_t at_once = std::clamp<size_t>(memory_ / largest_, 2, kMostRunsAtOnce);
  while (bounds_.size() - 1 > at_once) {
    Spool merged(kMiB, folder_);
    std::vector<uint64_t> bounds{0};
    for (size_t first = 0; first < bounds_.size() - 1; first += at_once) {
      merge(first, std::min(at_once, bounds_.size() - 1 - first), writer_to(merged));
      bounds.push_back(merged.size());
    }
    runs_ = std::move(merged);
    bounds_ = std::move(bounds);
  }
  merge(0, bounds_.size() - 1, visit);
  runs_ = Spool();
}

}  // namespace blindfetch
