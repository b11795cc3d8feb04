#include "schemes/multiserver/goldberg/evaluator.h"

#include <algorithm>

#include "base/error.h"
#include "kernels/gf256.h"

namespace blindfetch::goldberg {
namespace {

// The low bytes, and then the high ones.
Bytes split_planes(ByteView elements) {
  const size_t count = elements.size() / 2;
  Bytes planes(elements.size());
  for (size_t i = 0; i < count; ++i) {
    planes[i] = elements[2 * i];
    planes[count + i] = elements[(2 * i) + 1];
  }
  return planes;
}

// low + y * high, where each is the product of one plane and y^2 = y + kTowerConstant.
Bytes join_planes(ByteView low, ByteView high) {
  Bytes reply(high.size());
  for (size_t i = 0; i < reply.size(); i += 2) {
    reply[i] = low[i] ^ gf256::multiply(high[i + 1], Field::kTowerConstant);
    reply[i + 1] = low[i + 1] ^ high[i] ^ high[i + 1];
  }
  return reply;
}

Bytes fold_columns(ByteView sums) {
  constexpr int64_t kPrime = Field::kPrime;
  constexpr size_t kGroupBytes = kColumnsInPrime * sizeof(int64_t);
  Bytes reply(sums.size() / kGroupBytes * sizeof(uint32_t));
  for (size_t group = 0; group * kGroupBytes < sums.size(); ++group) {
    int64_t total = 0;
    for (size_t i = kColumnsInPrime; i-- > 0;) {
      const auto sum = load_le<int64_t>(&sums[(group * kGroupBytes) + (i * sizeof(int64_t))]);
      total = (total * 256) + (sum % kPrime) + kPrime;
    }
    store_le(&reply[group * sizeof(uint32_t)], static_cast<uint32_t>(total % kPrime));
  }
  return reply;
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
      product_(device_, params.field().is_prime() ? Field::kPrime : 0) {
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
  std::vector<Bytes> split;
  std::vector<ByteView> rows;
  for (const Query& query : queries) {
    ByteView factors = query.bytes;
    if (planes_each_ == 2) factors = split.emplace_back(split_planes(factors));
    for (size_t j = 0; j < planes_each_; ++j) rows.push_back(factors.subspan(j * size, size));
  }
  clear(batch_state);
  device_.upload_rows(planes(batch_state), rows);
  device_.wait();
}

void Evaluator::process_tile(size_t stripe, size_t tile, const Allocation& memory,
                             const BatchState& batch_state) {
  const SlotTiles& data = stripes_[stripe].data;
  const auto [first, stride] = planes(batch_state);
  product_.add(data.matrix(tile, memory), batch_state.count * planes_each_,
               {first + (data.first_row(tile) * product_.factor_bytes()), stride},
               {first + sums_start(), stride});
}

std::vector<Bytes> Evaluator::end_queries(size_t stripe, const BatchState& batch_state) {
  const auto [first, stride] = planes(batch_state);
  std::vector<Bytes> sums = device_.download_rows(
      {first + sums_start(), stride}, batch_state.count * planes_each_, sums_bytes(stripe));
  std::vector<Bytes> answers(batch_state.count);
  for (size_t i = 0; i < batch_state.count; ++i) {
    if (planes_each_ == 2) {
      answers[i] = join_planes(sums[2 * i], sums[(2 * i) + 1]);
    } else {
      answers[i] = params_.field().is_prime() ? fold_columns(sums[i]) : std::move(sums[i]);
    }
  }
  return answers;
}

}  // namespace blindfetch::goldberg
