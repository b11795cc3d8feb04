#include "schemes/multiserver/goldberg/evaluator.h"

#include <algorithm>
#include <functional>

#include "base/error.h"
#include "kernels/gf256.h"

namespace blindfetch::goldberg {
namespace {

// The low bytes, and then the high ones.
SharedBytes split_planes(ByteView elements) {
  const size_t count = elements.size() / 2;
  Bytes planes(elements.size());
  for (size_t i = 0; i < count; ++i) {
    planes[i] = elements[2 * i];
    planes[count + i] = elements[(2 * i) + 1];
  }
  return SharedBytes(std::move(planes));
}

// Turns the products of the two planes into low + y * high, where y^2 = y + kTowerConstant.
size_t join_planes(ByteSpan planes) {
  const ByteSpan low = planes.first(planes.size() / 2);
  const ByteView high = planes.subspan(low.size());
  for (size_t i = 0; i < low.size(); i += 2) {
    low[i] ^= gf256::multiply(high[i + 1], Field::kTowerConstant);
    low[i + 1] = low[i + 1] ^ high[i] ^ high[i + 1];
  }
  return low.size();
}

size_t fold_columns(ByteSpan sums) {
  constexpr int64_t kPrime = Field::kPrime;
  constexpr size_t kGroupBytes = kColumnsInPrime * sizeof(int64_t);
  for (size_t group = 0; group * kGroupBytes < sums.size(); ++group) {
    int64_t total = 0;
    for (size_t i = kColumnsInPrime; i-- > 0;) {
      const auto sum = load_le<int64_t>(&sums[(group * kGroupBytes) + (i * sizeof(int64_t))]);
      total = (total * 256) + (sum % kPrime) + kPrime;
    }
    store_le(&sums[group * sizeof(uint32_t)], static_cast<uint32_t>(total % kPrime));
  }
  return sums.size() / kGroupBytes * sizeof(uint32_t);
}

}  // namespace

void check_queries(const Params& params, ByteView message) {
  rows::require_whole_queries(kName, message.size(), params.query_bytes());
  for (size_t at = 0; params.field().is_prime() && at < message.size(); at += sizeof(uint32_t)) {
    if (load_le<uint32_t>(&message[at]) >= Field::kPrime) {
      fail(ErrorKind::kInput, "malformed query: an element is not below the prime");
    }
  }
}

Evaluator::Evaluator(const DeviceContext& device_context,
                     const std::shared_ptr<const Database>& database, const Params& params,
                     std::span<const Stripe> stripes)
    : StripedEvaluator(device_context),
      params_(params),
      planes_each_(params.field().element_bytes() == 2 ? 2 : 1),
      tuner_(device_, params.field().is_prime() ? Field::kPrime : 0,
             std::bind_front(&MemoryManager::allocate_optional, &device_context.memory_manager)) {
  const SlotView view{params.row_bytes(), params.row_bytes(), params.rows(), params.columns()};
  constexpr uint64_t kRowsToHalve = 2 * ByteMatrix::kBlockRows;
  for (const Stripe& stripe : stripes) {
    stripes_.push_back(
        {stripe.columns, {device_context.memory_manager, database, view, stripe, kRowsToHalve}});
  }
  // The product's scratch is at most half as much again.
  fit_batch(device_context.memory_manager.work_bytes(), 6 * state_words(0), 1024);
}

// With a line more, to spread the planes over the cache's sets.
size_t Evaluator::state_words(size_t stripe) const {
  return planes_each_ * (sums_start() + sums_bytes(stripe) + 64) / sizeof(uint32_t);
}

Rows<uint8_t> Evaluator::planes(const BatchState& batch_state) const {
  return {reinterpret_cast<uint8_t*>(batch_state.words.data),
          batch_state.words.stride * sizeof(uint32_t) / planes_each_};
}

void Evaluator::begin_queries(size_t /*stripe*/, std::span<const Query> queries,
                              const BatchState& batch_state) {
  const size_t size = params_.query_bytes() / planes_each_;
  std::vector<SharedBytes> rows;
  for (const Query& query : queries) {
    const SharedBytes factors = planes_each_ == 2 ? split_planes(query.bytes) : query.bytes;
    for (size_t j = 0; j < planes_each_; ++j) rows.push_back(factors.slice(j * size, size));
  }
  clear(batch_state);
  transfers_.upload(planes(batch_state), rows);
}

void Evaluator::process_tile(size_t stripe, size_t tile, const Allocation& memory,
                             const BatchState& batch_state) {
  const SlotTiles& data = stripes_[stripe].data;
  const auto [first, stride] = planes(batch_state);
  tuner_.add(data.matrix(tile, memory), stripes_[stripe].prepared_sums[tile],
             batch_state.count * planes_each_,
             {first + (data.first_row(tile) * tuner_.product().factor_bytes()), stride},
             {first + sums_start(), stride});
}

void Evaluator::end_queries(size_t stripe, std::span<const Query> /*queries*/,
                            const BatchState& batch_state, Answers& answers) {
  const auto [first, stride] = planes(batch_state);
  const Rows<const uint8_t> sums{first + sums_start(), stride};
  const size_t bytes = sums_bytes(stripe);
  if (planes_each_ == 1) {
    answers.add(sums, batch_state.count, bytes,
                params_.field().is_prime() ? fold_columns : nullptr);
    return;
  }
  uint8_t* pair = pair_.reserve(device_, 2 * bytes);
  for (size_t i = 0; i < batch_state.count; ++i) {
    device_.copy_rows({{pair, bytes}, {sums[2 * i], stride}, 2, bytes});
    answers.add({pair, 2 * bytes}, 1, 2 * bytes, join_planes);
  }
}

}  // namespace blindfetch::goldberg
