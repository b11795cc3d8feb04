#include "layouts/table/uneven.h"

#include "base/progress.h"
#include "base/spool_reader.h"
#include "layouts/table/frames.h"

namespace blindfetch::table {
namespace {

constexpr size_t kMostCostlyKeys = 10;

// Returns one more than that many of the longest groups, from the longest down.
std::vector<Group> longest_groups(const Grouped& grouped) {
  std::vector<Group> longest;
  for (SpoolReader reader(grouped.groups); reader.remaining() > 0;) {
    const auto group = load_le<Group>(reader.take(sizeof(Group)).data());
    longest.insert(std::ranges::upper_bound(longest, group.bytes, std::greater(), &Group::bytes),
                   group);
    if (longest.size() > kMostCostlyKeys + 1) longest.pop_back();
  }
  return longest;
}

std::vector<std::string> keys_of(std::span<const Group> groups, const Grouped& plain,
                                 const StoredRecords& stored) {
  std::vector<std::string> keys(groups.size());
  std::vector<std::string_view> cells(stored.width());
  plain.for_each([&](const Group& group, ByteView records) {
    const auto found = std::ranges::find(groups, group.hash, &Group::hash);
    if (found == groups.end()) return;
    size_t next = 0;
    take_record(records, next, cells);
    keys[static_cast<size_t>(found - groups.begin())] = stored.key_of(cells);
  });
  return keys;
}

}  // namespace

Grouped compress(const Grouped& plain, const std::filesystem::path& scratch_folder) {
  // The longest values decide the slot's size, so they get the most effort, within a bound.
  uint64_t hard_bytes_left = 32 * kMiB;
  Progress progress("compressing", plain.records.size());
  Grouped frames(scratch_folder);
  FrameWriter writer;
  Bytes cell;
  plain.for_each([&](const Group& group, ByteView records) {
    const bool tries_hard = 2 * group.bytes > plain.longest && group.bytes <= hard_bytes_left;
    if (tries_hard) hard_bytes_left -= group.bytes;
    cell.clear();
    append_cell(cell, text_of(writer.frame(records, tries_hard)));
    frames.add(group.hash, cell);
    progress.advance(group.bytes);
  });
  frames.record_count = plain.record_count;

  return frames;
}

CostlyKeys find_costly_keys(const Grouped& plain, const Grouped& written, const PricedShape& chosen,
                            const BuildOptions& options, const StoredRecords& stored) {
  const std::vector<Group> longest = longest_groups(written);
  for (size_t count = 1; count < longest.size(); ++count) {
    // Leaving out some of many values that are about as long would change little.
    if (10 * longest[count].bytes > 9 * longest[count - 1].bytes) continue;
    const bool may_pack = &written != &plain && options.may_have_catalog;
    const uint64_t without =
        choose_shape(written, options, may_pack, longest[count - 1].bytes).price.bytes;
    if (4 * chosen.price.bytes < 5 * without) continue;
    return {keys_of(std::span(longest).first(count), plain, stored), chosen.price.bytes, without};
  }
  return {};
}

}  // namespace blindfetch::table
