// What the CPU's kernels run on: an instruction set, threads, and scratch memory for each thread.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "base/allocation.h"
#include "base/sizes.h"
#include "base/thread_pool.h"
#include "kernels/cpu/isa_kernels.h"
#include "kernels/views.h"

namespace blindfetch::cpu {

// Working memory that is reused from call to call, and only grows.
class Scratch {
 public:
  // Returns aligned room for `count` items. Growing loses the contents, and invalidates any pointer
  // that was returned before.
  template <class Item>
  Item* get(size_t count) {
    if (count * sizeof(Item) > bytes_) {
      memory_ = {};
      bytes_ = 0;
      memory_ = allocate_aligned(count * sizeof(Item));
      bytes_ = count * sizeof(Item);
    }
    return memory_.data<Item>();
  }

 private:
  Allocation memory_;
  size_t bytes_ = 0;
};

// An instruction set's loops, and the threads that run them. One thread uses it at a time.
class Workers {
 public:
  // Starts a pool of `threads` threads, counting the caller's. `isa` must outlive it.
  Workers(const IsaKernels& isa, size_t threads) : isa_(isa), pool_(threads), own_(pool_.size()) {}

  // These return the loops, and the number of threads.
  const IsaKernels& isa() const { return isa_; }
  size_t threads() const { return pool_.size(); }

  // Returns the scratch memory for data that all threads read.
  Scratch& shared_scratch() { return shared_; }

  // Calls visit(index, the thread's scratch) for each index below `count`, and returns when all are
  // done. Threads take `grain` at a time, which should be worth waking one for: some tens of
  // microseconds.
  template <class Visit>
  void for_each(size_t count, size_t grain, Visit visit) {
    pool_.run(divide_up(count, grain), [&](size_t task, size_t worker) {
      const size_t end = std::min(count, (task + 1) * grain);
      for (size_t index = task * grain; index < end; ++index) visit(index, own_[worker]);
    });
  }

  // Calls visit(row, column, the thread's scratch) for each polynomial of a grid, in parallel.
  template <class Visit>
  void for_each_poly(const Polys& polys, Visit visit) {
    for_each(polys.count(), 8, [&](size_t index, Scratch& scratch) {
      visit(index / polys.columns, index % polys.columns, scratch);
    });
  }

 private:
  const IsaKernels& isa_;
  ThreadPool pool_;
  std::vector<Scratch> own_;
  Scratch shared_;
};

}  // namespace blindfetch::cpu
