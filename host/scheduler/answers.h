// How a workload hands back its answers.
#pragma once

#include "host/memory/message_pool.h"
#include "kernels/transfers.h"

namespace blindfetch {

// Collects the answers of one step of a scan, in pinned buffers that the network sends as they are.
class Answers {
 public:
  // Turns the bytes that came from the device into the answer, in place, and returns its size.
  using Finish = size_t (*)(ByteSpan downloaded);

  // `pool` must outlive it, and `transfers` the calls of `add`.
  Answers(MessagePool& pool, Transfers& transfers) : pool_(&pool), transfers_(&transfers) {}

  // Starts to download the next `count` answers, which are the first `bytes` of rows in the
  // device's memory. Later calls of the device may overwrite those rows at once.
  void add(Rows<const uint8_t> from, size_t count, size_t bytes, Finish finish = nullptr) {
    for (size_t i = 0; i < count; ++i) rows_.push_back(pool_->take(bytes));
    transfers_->download(std::span(rows_).last(count), from);
    finish_ = finish;
  }

  // Returns an answer, once only and after the step has finished.
  SharedBytes take(size_t index) {
    SharedBytes row = std::move(rows_.at(index));
    if (finish_ == nullptr) return row;
    return pool_->copy_of(ByteView(row).first(finish_(row)));  // it may be far smaller
  }

 private:
  MessagePool* pool_;
  Transfers* transfers_;
  std::vector<SharedBytes> rows_;
  Finish finish_ = nullptr;  // the same for all the answers of a workload
};

}  // namespace blindfetch
