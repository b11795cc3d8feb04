// Answering a batch of `goldberg` queries: their shares times the database, under Strassen.
#pragma once

#include "host/memory/slot_tiles.h"
#include "host/scheduler/workload.h"
#include "kernels/strassen.h"
#include "schemes/multiserver/goldberg/params.h"

namespace blindfetch::goldberg {

// Refuses anything but whole queries of field elements.
void check_queries(const Params& params, ByteView message);

class Answerer final : public Workload {
 public:
  Answerer(const Site& site, const std::shared_ptr<const Database>& database, const Params& params,
           std::span<const Stripe> stripes);

  size_t max_batch() const override { return max_batch_; }
  size_t seat_words(size_t stripe) const override;
  const Tiles& tiles(size_t stripe) const override { return stripes_[stripe].data.tiles(); }
  void board(size_t stripe, std::span<const Query> queries, const Seats& seats) override;
  void visit(size_t stripe, size_t tile, const std::shared_ptr<void>& memory,
             const Seats& seats) override;
  std::vector<Bytes> finish(size_t stripe, const Seats& seats) override;

 private:
  struct Part {
    uint64_t columns;
    SlotTiles data;
  };

  // A plane is a row of the product: a factor for each row of data, and then a sum for each column.
  // A query over GF(2^16) has two, for its low and its high bytes; any other has one.
  Rows<uint8_t> planes(const Seats& seats) const;
  size_t sums_start() const { return round_up(params_.rows() * product_.factor_bytes(), 64); }
  size_t sums_bytes(size_t stripe) const { return stripes_[stripe].columns * product_.sum_bytes(); }

  Device& device_;
  Params params_;
  size_t planes_each_;
  StrassenProduct product_;
  std::vector<Part> stripes_;
  size_t max_batch_;
};

}  // namespace blindfetch::goldberg
