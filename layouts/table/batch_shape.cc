#include "layouts/table/batch_shape.h"

#include <bit>
#include <cmath>
#include <optional>

#include "base/error.h"
#include "base/progress.h"
#include "base/spool_reader.h"
#include "layouts/batch/bound.h"

namespace blindfetch::table {
namespace {

constexpr uint64_t kSmallestBatchSlot = 128;

// The slots take at most this many times the records' bytes, or else a wider slot is chosen.
constexpr uint64_t kMostPadding = 4;
// A slot size that the user gives is refused only past both of these.
constexpr uint64_t kMostGivenPadding = 16;
constexpr uint64_t kHarmlessBytes = 16 * kMiB;

// One number of home slots, and how full the latest home is under it.
struct HomeTrial {
  // Places the next groups, and returns false if a home overflows.
  bool place(std::span<const Group> groups, uint64_t capacity) {
    for (const Group& group : groups) {
      const uint64_t next = home_slot(group.hash, home_slots);
      // A product, since a branch here would often be mispredicted.
      filled = (filled * static_cast<uint64_t>(next == home)) + group.bytes;
      home = next;
      if (filled > capacity) break;
    }
    return filled <= capacity;
  }

  uint64_t home_slots;
  uint64_t home = 0;
  uint64_t filled = 0;
};

class BatchShaper {
 public:
  BatchShaper(const Spool& groups, const BatchRules& rules)
      : groups_(groups), rules_(rules), third_(batch::buckets_for(rules.keys) / 3) {
    for (SpoolReader reader(groups); reader.remaining() > 0;) {
      const auto group = load_le<Group>(reader.take(sizeof(Group)).data());
      bytes_ += group.bytes;
      least_slot_size_ = std::max(least_slot_size_, group.bytes + rules.slot_overhead);
    }
  }

  SlotShape with_given_size() const {
    const uint64_t size = rules_.slot_size;
    if (size < least_slot_size_) {
      fail(ErrorKind::kInput,
           "with --batch a key's records must fit one slot, and the longest need ",
           least_slot_size_, " bytes; raise --slot-size or leave it out");
    }
    const auto shape = fit(size, std::max(kMostGivenPadding * bytes_, kHarmlessBytes));
    if (!shape) {
      fail(ErrorKind::kInput, "with --batch no slot may overflow, and slots of ", size,
           " bytes would need over ", kMostGivenPadding,
           " times the records' size for that; raise --slot-size or leave it out");
    }
    return *shape;
  }

  SlotShape with_chosen_size() const {
    const uint64_t most_bytes = kMostPadding * bytes_;
    const uint64_t least = std::bit_ceil(std::max(kSmallestBatchSlot, least_slot_size_));
    const uint64_t first = std::max(least, std::min(widest(most_bytes), rules_.most_slot_size));
    for (uint64_t size = first; size <= rules_.most_slot_size; size *= 2) {
      const auto shape = fit(size, most_bytes);
      if (!shape) continue;
      // The first size supposed the most padding. Half of it is narrow enough with none at all.
      const bool may_halve =
          size == first && size > least && size > widest(size * shape->home_slots);
      return may_halve ? fit(size / 2, most_bytes).value_or(*shape) : *shape;
    }
    fail(ErrorKind::kInput, "with --batch no slot may overflow, and these records need slots past ",
         "the limit of ", format_size(rules_.most_slot_size));
  }

  // A slot of twice the size needs less free room, which pays for its signature.
  SlotShape widened(const SlotShape& usual) const {
    if (usual.slot_size >= least_chosen_slot(0, rules_.check_bytes)) return usual;
    return fit(std::max(kLeastSignedBatchSlot, 2 * usual.slot_size), kMostPadding * bytes_)
        .value_or(usual);
  }

 private:
  // A scheme fetches a row of about the square root of a bucket for the price of one slot.
  uint64_t widest(uint64_t padded_bytes) const {
    const uint64_t bucket_bytes = padded_bytes / third_;
    return std::bit_floor(static_cast<uint64_t>(std::sqrt(static_cast<double>(bucket_bytes))));
  }

  // Returns the fewest slots of this size that hold every key at home, within `most_bytes`.
  std::optional<SlotShape> fit(uint64_t slot_size, uint64_t most_bytes) const {
    const uint64_t capacity = slot_size - rules_.slot_overhead;
    // Each bucket holds at least one slot, so that many cost nothing more.
    const uint64_t most = std::max(most_bytes / slot_size, third_);
    std::vector<HomeTrial> trials;
    for (uint64_t count = std::max<uint64_t>(1, divide_up(bytes_, capacity)); count <= most;
         count += divide_up(count, 50)) {
      trials.push_back({count});
    }
    Progress progress("fitting", groups_.size());
    std::vector<Group> some;
    for (uint64_t done = 0; done < groups_.size() && !trials.empty();) {
      some.resize(std::min(16 * kKiB, groups_.size() - done) / sizeof(Group));
      const ByteSpan bytes = writable_bytes_of(some);
      groups_.read_at(done, bytes);
      size_t kept = 0;
      for (HomeTrial trial : trials) {
        if (trial.place(some, capacity)) trials[kept++] = trial;
      }
      trials.resize(kept);
      done += bytes.size();
      progress.advance(bytes.size());
    }
    if (trials.empty()) return std::nullopt;
    return SlotShape{slot_size, trials.front().home_slots};
  }

  const Spool& groups_;
  BatchRules rules_;
  uint64_t third_;  // of the buckets
  uint64_t bytes_ = 0;
  uint64_t least_slot_size_ = 0;
};

}  // namespace

SlotShape choose_batch_shape(const Spool& groups, const BatchRules& rules) {
  const BatchShaper shaper(groups, rules);
  return rules.slot_size == 0 ? shaper.widened(shaper.with_chosen_size())
                              : shaper.with_given_size();
}

}  // namespace blindfetch::table
