#include "layouts/batch/code.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/error.h"
#include "crypto/secret_random.h"
#include "layouts/layout.h"

namespace blindfetch::batch {
namespace {

// Returns {slot mod buckets, slot div buckets} for a slot below 2^63. `reciprocal` is
// floor((2^64 - 1) / buckets). A division instruction's time can depend on its operands.
Place unpermuted_place(uint64_t slot, uint64_t buckets, uint64_t reciprocal) {
  const auto quotient = static_cast<uint64_t>(
      (__extension__ static_cast<unsigned __int128>(slot) * reciprocal) >> 64U);
  const uint64_t rest = slot - (quotient * buckets);
  const uint64_t carry = (buckets - 1 - rest) >> 63U;
  return {rest - (carry * buckets), quotient + carry};
}

// Returns all ones if two numbers below 2^63 are equal, and else zero.
uint64_t mask_if_equal(uint64_t a, uint64_t b) { return 0 - (((a ^ b) - 1) >> 63U); }

// Returns the index at which each slot first occurs. It compares every pair, so that its time does
// not show how many are repeats.
Secret<uint64_t> first_occurrences(std::span<const uint64_t> slots) {
  Secret<uint64_t> first(slots.size());
  for (size_t i = 0; i < slots.size(); ++i) {
    uint64_t earliest = i;
    for (size_t j = i; j-- > 0;) earliest ^= (earliest ^ j) & mask_if_equal(slots[i], slots[j]);
    first[i] = earliest;
  }
  return first;
}

// Gives slots a bucket each, by breadth-first search for augmenting paths.
class BucketMatcher {
 public:
  // `places` has each slot's place in the first third, then in the second, then in the last.
  BucketMatcher(std::span<const Place> places, uint64_t buckets)
      : places_(places),
        slots_(places.size() / 3),
        holder_(buckets, kNone),
        chosen_(slots_, kNone) {}

  // Gives a slot a bucket, and moves others if it must. Returns false if no moves free one.
  bool add(size_t slot) {
    reached_by_.assign(holder_.size(), kNone);
    queue_.assign(1, slot);
    for (size_t next = 0; next < queue_.size(); ++next) {
      for (size_t edge = queue_[next]; edge < places_.size(); edge += slots_) {
        const uint64_t bucket = places_[edge].bucket;
        if (reached_by_[bucket] != kNone) continue;
        reached_by_[bucket] = edge;
        if (holder_[bucket] == kNone) {
          augment(edge);
          return true;
        }
        queue_.push_back(holder_[bucket]);
      }
    }
    return false;
  }

  // Returns the present place of a slot that was added.
  Place place_of(size_t slot) const { return places_[chosen_[slot]]; }

 private:
  static constexpr size_t kNone = SIZE_MAX;

  // Moves each slot of the path that ends in `edge` to the bucket that the search reached from it.
  void augment(size_t edge) {
    while (edge != kNone) {
      const size_t slot = edge % slots_;
      holder_[places_[edge].bucket] = slot;
      const size_t left = std::exchange(chosen_[slot], edge);
      edge = left == kNone ? kNone : reached_by_[places_[left].bucket];
    }
  }

  std::span<const Place> places_;  // an edge is an index of these
  size_t slots_;
  Secret<size_t> holder_;      // each bucket's slot
  Secret<size_t> chosen_;      // each slot's edge
  Secret<size_t> reached_by_;  // each bucket's edge in the current search
  Secret<size_t> queue_;       // of slots
};

}  // namespace

Code::Code(const v1::Manifest& manifest)
    : keys_(manifest.batch().keys()),
      slot_count_(manifest.slot_count()),
      third_buckets_(manifest.batch().buckets() / 3),
      bucket_slots_(bucket_slots(manifest)) {
  if (!manifest.has_batch()) refuse_inconsistent("it has no batch code");
  if (const std::string fault = size_fault(manifest); !fault.empty()) refuse_inconsistent(fault);
  if (log2_failure_bound(keys_, 3 * third_buckets_) >= kLog2FailureLimit) {
    refuse_inconsistent(concat("its batch code has ", 3 * third_buckets_,
                               " buckets, which are too few for ", keys_, " keys"));
  }
  constexpr std::string_view kLabel = "blindfetch batch code";
  for (uint8_t third = 0; third < 3; ++third) {
    permutations_.emplace_back(
        sha256({bytes_of(kLabel), bytes_of(std::array{third}), bytes_of(manifest.version())}),
        third_buckets_, bucket_slots_);
  }
}

std::array<Place, 3> Code::places(uint64_t slot) const {
  std::array<Place, 3> found{};
  for (size_t third = 0; third < 3; ++third) places_in(third, {&slot, 1}, {&found[third], 1});
  return found;
}

void Code::places_in(size_t third, std::span<const uint64_t> slots, std::span<Place> into) const {
  const uint64_t reciprocal = UINT64_MAX / third_buckets_;
  for (size_t i = 0; i < slots.size(); ++i) {
    if (slots[i] >= slot_count_) throw std::out_of_range("no such slot");
    into[i] = unpermuted_place(slots[i], third_buckets_, reciprocal);
  }
  permutations_.at(third).apply(into);
  for (Place& place : into) place.bucket += third * third_buckets_;
}

std::optional<uint64_t> Code::slot_at(Place place) const { return slots_from(place, 1).front(); }

std::vector<std::optional<uint64_t>> Code::slots_from(Place first, size_t count) const {
  if (count > bucket_slots_ || first.position > bucket_slots_ - count) {
    throw std::out_of_range("no such place");
  }
  Secret<Place> places(count);
  for (size_t i = 0; i < count; ++i) {
    places[i] = {first.bucket % third_buckets_, first.position + i};
  }
  permutations_.at(first.bucket / third_buckets_).invert(places);
  std::vector<std::optional<uint64_t>> slots(count);
  for (size_t i = 0; i < count; ++i) {
    const uint64_t slot = (places[i].position * third_buckets_) + places[i].bucket;
    if (slot < slot_count_) slots[i] = slot;
  }
  return slots;
}

std::optional<std::vector<Place>> Code::match(std::span<const uint64_t> slots) const {
  if (slots.size() > keys_) throw std::invalid_argument("more slots than the batch code takes");
  const size_t count = slots.size();
  const Secret<uint64_t> first = first_occurrences(slots);
  Secret<Place> places(3 * count);
  Secret<uint32_t> random(3 * count);
  fill_with_secrets(writable_bytes_of(random));
  for (size_t third = 0; third < 3; ++third) {
    places_in(third, slots, std::span(places).subspan(third * count, count));
    // A repeat enters the search with random buckets, as another slot would.
    for (size_t i = 0; i < count; ++i) {
      const size_t edge = (third * count) + i;
      const uint64_t other = (third * third_buckets_) + ((random[edge] * third_buckets_) >> 32U);
      places[edge].bucket ^= (places[edge].bucket ^ other) & ~mask_if_equal(first[i], i);
    }
  }
  BucketMatcher matcher(places, 3 * third_buckets_);
  size_t added = 0;
  for (size_t slot = 0; slot < count; ++slot) added += matcher.add(slot) ? 1 : 0;
  if (added < count) return std::nullopt;
  std::vector<Place> matched(count);
  for (size_t i = 0; i < count; ++i) matched[i] = matcher.place_of(first[i]);
  return matched;
}

}  // namespace blindfetch::batch
