// Unfolding queries as far as the root's children. Each step is one device call for the whole
// batch.
#pragma once

#include <deque>

#include "host/scheduler/workload.h"
#include "schemes/rlwe/fold/level.h"
#include "schemes/rlwe/fold/params.h"

namespace blindfetch::fold {

// Expands each query's one ciphertext into a ciphertext for each bit of the folded string, by
// rotations, and multiplies those up the tree.
class Unfolder {
 public:
  // Makes the levels on `device`. `params` must outlive the unfolder.
  Unfolder(Device& device, const Params& params, Transfers* transfers = nullptr);

  // Returns the working memory that it needs for each query of a batch.
  size_t scratch_bytes() const;

  // These return the level that Params::top_level names.
  Level& top() { return levels_.front(); }
  const Level& top() const { return levels_.front(); }

  // Returns, for each query, a ciphertext for each bit of the top level's string. They are valid
  // until the next call.
  Polys unfold(std::span<const Query> queries);

  // Copies the last batch's keys for the square of the secret to `to`, shortened to the modulus of
  // `level`.
  void copy_keys(Level& level, const Polys& to) const { level.switcher().shorten(to, keys_); }

 private:
  // The rotations that are made before their prime is dropped.
  static constexpr size_t kRun = 8;

  Level& level(size_t index) { return levels_[index - params_.top_level()]; }
  Polys string_at(size_t index, size_t clients);
  void load_keys(std::span<const Query> queries);
  void rotate(std::span<const Query> queries, const Polys& to);
  void unfold_level(size_t index, const Polys& to, const Polys& from);

  const Params& params_;
  rlwe::Evaluator evaluator_;
  rlwe::Substituter rotator_;
  std::deque<Level> levels_;  // from the top
  Polys keys_{};

  // Scratch.
  std::array<Buffer<uint32_t>, 2> strings_;  // of odd and of even levels
  Buffer<uint32_t> work_;
  Buffer<uint32_t> whole_keys_;
  Buffer<uint32_t> short_keys_;
};

}  // namespace blindfetch::fold
