// Answering a batch of XOR queries over some of the chunks.
#pragma once

#include "host/memory/slot_tiles.h"
#include "host/scheduler/workload.h"
#include "kernels/buffer.h"
#include "schemes/multiserver/chunks/params.h"

namespace blindfetch::chunks {

struct Scan {
  std::vector<uint32_t> chunks;
  // Whether a query is a key, which the device expands. If not, it is the bits of the one chunk.
  bool by_keys;
  uint64_t reserved_bytes = 0;  // of the host's memory, for answers that are kept
};

class Answerer final : public Workload {
 public:
  Answerer(const Site& site, const std::shared_ptr<const Database>& database, const Params& params,
           std::span<const Stripe> stripes, Scan scan);

  size_t max_batch() const override { return max_batch_; }
  size_t seat_words(size_t stripe) const override;
  const Tiles& tiles(size_t stripe) const override { return stripes_[stripe].tiles; }
  void board(size_t stripe, std::span<const Query> queries, const Seats& seats) override;
  void visit(size_t stripe, size_t tile, const std::shared_ptr<void>& memory,
             const Seats& seats) override;
  std::vector<Bytes> finish(size_t stripe, const Seats& seats) override;

 private:
  struct Band {
    size_t selection_offset;  // within a seat
    uint64_t rows;
  };

  struct Part {
    uint64_t columns;
    Tiles tiles;
    std::vector<Band> bands;  // one for each tile
  };

  // A seat has a selection for each chunk, and then the sum.
  size_t sum_offset() const { return scan_.chunks.size() * selection_bytes_; }

  Device& device_;
  Scan scan_;
  size_t selection_bytes_;  // in whole blocks of the cipher
  bool reads_every_row_;
  std::shared_ptr<void> reservation_;
  std::vector<Part> stripes_;
  size_t max_batch_;
  Buffer<uint32_t> keys_;  // scratch
};

}  // namespace blindfetch::chunks
