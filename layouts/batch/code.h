// A cuckoo batch code (Angel, Chen, Laine and Setty, 2018). Every slot has a copy in three buckets,
// so that one query to each bucket fetches many slots. docs/how-it-works/batches.md describes it.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "layouts/batch/bound.h"
#include "layouts/batch/permutation.h"
#include "proto/manifest.h"

namespace blindfetch::batch {

// Says where one version of a database keeps the copies of its slots. It holds no table, and is
// safe to use from several threads. A slot or a place that is out of range throws
// std::out_of_range.
class Code {
 public:
  using Place = batch::Place;

  // Throws kVerification unless the manifest has a batch code of possible sizes, in which a
  // matching of `keys` slots fails with probability under 2^-40.
  explicit Code(const v1::Manifest& manifest);

  // Returns a slot's places, one in each third of the buckets. No branch or address depends on
  // which of the database's slots it is.
  std::array<Place, 3> places(uint64_t slot) const;

  // Fills `into`, which is as long as `slots`, with their places in one third, from 0 to 2.
  void places_in(size_t third, std::span<const uint64_t> slots, std::span<Place> into) const;

  // Returns the slot that lies at a place, or nothing for padding, which the file holds as zeros.
  std::optional<uint64_t> slot_at(Place place) const;

  // Returns `slot_at` of `count` consecutive places of one bucket, many times faster.
  std::vector<std::optional<uint64_t>> slots_from(Place first, size_t count) const;

  // Returns a place for each wanted slot, in order, so that different slots have different buckets
  // and repeats have the same place. A repeat is searched for as a random slot, so the search takes
  // as long as for distinct slots, and fails as rarely. It then returns nothing. Its addresses, and
  // the lengths of its paths, depend on the slots. It wipes its working memory, and the caller
  // should wipe the result. Throws std::invalid_argument for more than the code's `keys` slots.
  std::optional<std::vector<Place>> match(std::span<const uint64_t> slots) const;

 private:
  uint64_t keys_;
  uint64_t slot_count_;
  uint64_t third_buckets_;
  uint64_t bucket_slots_;
  std::vector<Permutation> permutations_;  // one for each third
};

}  // namespace blindfetch::batch
