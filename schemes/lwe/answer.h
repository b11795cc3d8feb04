// Answering a batch of `lwe` queries: one word product, with a little ring arithmetic round it.
#pragma once

#include "host/batcher.h"
#include "host/slot_matrix.h"
#include "schemes/lwe/prepare.h"

namespace blindfetch::lwe {

// Refuses anything but whole queries with reduced keys.
void check_queries(const Params& params, ByteView message);

class Answerer final : public Workload {
 public:
  // Loads and prepares each stripe.
  Answerer(Device& device, const Database& database, const Params& params,
           std::span<const Stripe> stripes, const Yield& yield);

  // The preamble: the first half of every reply.
  Bytes mask() const;

  size_t max_batch() const override { return max_batch_; }
  std::vector<Bytes> run(size_t stripe, std::span<const Query> queries) override;

 private:
  Device& device_;
  Params params_;
  DeviceRing ring_;
  Buffer<uint32_t> powers_of_256_;
  std::vector<PreparedStripe> stripes_;
  size_t max_batch_;

  // Scratch, sized by the largest batch so far.
  Buffer<uint8_t> packed_;
  Buffer<uint32_t> keys_;
  Buffer<uint32_t> polys_;
  Buffer<uint32_t> words_;
  Buffer<uint32_t> sums_;
};

}  // namespace blindfetch::lwe
