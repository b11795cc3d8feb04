#include "schemes/lwe/selector.h"

#include "crypto/rlwe/monomials.h"

namespace blindfetch::lwe {
namespace {

WordCiphertexts some_groups(const WordCiphertexts& groups, size_t first, size_t count) {
  return {groups.masks.some_columns(first, count), groups.bodies.some_columns(first, count)};
}

}  // namespace

WordCiphertexts groups_at(uint32_t* words, size_t batch, size_t groups) {
  return {Polys::grid(words, batch, groups, groups * kGroupWords, kGroupWords),
          Polys::grid(words + kDegree, batch, groups, groups * kGroupWords, kGroupWords)};
}

RoundedReader::RoundedReader(Device& device, const RingView& ring)
    : device_(device),
      ring_(ring),
      high_unit_(monomial_factors(device, kPrimes, ring, {{1 << kResidueBits}})) {}

void RoundedReader::read_pairs(const std::array<RoundedFormat, 2>& formats, size_t count,
                               Rows<uint32_t> to, size_t step, Rows<const uint8_t> from) {
  uint32_t* high_parts = high_parts_.reserve(device_, count * 2 * kPolyWords);
  for (size_t i = 0; i < 2; ++i) {
    for (size_t p = 0; p < kPrimes.size(); ++p) {
      BitFields high = RoundedFormat::high(count);
      BitFields low = formats.at(i).low(count);
      high.modulus = low.modulus = kPrimes.at(p);
      device_.unpack(high, {high_parts + (i * kPolyWords) + (p * kDegree), 2 * kPolyWords}, from);
      device_.unpack(low, {to.data + (i * step) + (p * kDegree), to.stride},
                     {from.data + RoundedFormat::high_bytes(), from.stride});
    }
    from.data += formats.at(i).bytes();
  }
  device_.multiply(ring_, Polys::grid(to.data, count, 2, to.stride, step),
                   Polys::grid(high_parts, count, 2, 2 * kPolyWords, kPolyWords),
                   {high_unit_.data()}, Output::kAdd);
}

Selector::Selector(const DeviceContext& device_context, const RingView& ring, const Params& params,
                   size_t first_level, std::vector<uint64_t> groups)
    : device_(device_context.memory_manager.device()),
      transfers_(device_context.memory_manager.transfers()),
      ring_(ring),
      first_level_(first_level),
      groups_(std::move(groups)),
      reader_(device_, ring),
      public_(device_, level_polynomials(params, kFactorWords)) {
  device_.make_factors(
      ring_, Polys::list(public_.data(), 2 * size_t{params.shape().levels}, kFactorWords));
}

// The outputs of two levels together are fewer than the groups before them and a window.
uint64_t Selector::work_bytes() const {
  return (count() * (kLevelBytes + (2 * (kFactorWords + kPolyWords) * sizeof(uint32_t)))) +
         ((groups_[0] + groups_.back()) * kGroupWords * sizeof(uint32_t));
}

void Selector::load_keys(std::span<const SharedBytes> levels) {
  const size_t pairs = levels.size() * count();
  std::vector<SharedBytes> own;
  own.reserve(levels.size());
  for (const SharedBytes& all : levels) {
    own.push_back(all.slice(first_level_ * kLevelBytes, count() * kLevelBytes));
  }
  uint8_t* packed = packed_.reserve(device_, pairs * kLevelBytes);
  uint32_t* keys = keys_.reserve(device_, pairs * 2 * kFactorWords);
  transfers_.upload({packed, count() * kLevelBytes}, own);
  reader_.read_pairs(kLevelKeys, pairs, {keys, 2 * kFactorWords}, kFactorWords,
                     {packed, kLevelBytes});
  device_.ntt(ring_, Polys::list(keys, 2 * pairs, kFactorWords));
  device_.make_factors(ring_, Polys::list(keys, 2 * pairs, kFactorWords));
}

// Returns the queries' windows, end to end.
uint32_t* Selector::run_gates(WordCiphertexts from, size_t batch) {
  for (size_t i = 0; i < count(); ++i) {
    const size_t level = first_level_ + i;
    const size_t kept = groups_[i + 1];
    const WordCiphertexts to =
        groups_at(outputs_.at(i % 2).reserve(device_, batch * kept * kGroupWords), batch, kept);
    device_.cmux(ring_, {.to = to,
                         .first = some_groups(from, 0, kept),
                         .second = some_groups(from, groups_[i] - kept, kept),
                         .mask_factors = Polys::grid(public_.data() + (2 * level * kFactorWords),
                                                     batch, 2, 0, kFactorWords),
                         .body_factors = Polys::grid(keys_.data() + (2 * i * kFactorWords), batch,
                                                     2, 2 * count() * kFactorWords, kFactorWords),
                         .mask_base = mask_base(level),
                         .body_base = kBodyBase});
    from = to;
  }
  return from.masks.data;
}

void Selector::select(const WordCiphertexts& groups, std::span<const SharedBytes> levels,
                      Answers& answers) {
  const size_t batch = levels.size();
  const size_t kept = groups_.back();
  uint32_t* windows = nullptr;
  if (count() > 0) {
    load_keys(levels);
    windows = run_gates(groups, batch);
  } else {
    windows = outputs_[0].reserve(device_, batch * kept * kGroupWords);
    const auto copy = [&](const Polys& to, const Polys& from) {
      for (size_t row = 0; row < batch; ++row) {
        constexpr size_t kWord = sizeof(uint32_t);
        device_.copy_rows({{reinterpret_cast<uint8_t*>(to.at(row, 0)), kGroupWords * kWord},
                           {reinterpret_cast<const uint8_t*>(from.at(row, 0)),
                            static_cast<size_t>(from.column_stride) * kWord},
                           kept,
                           kDegree * kWord});
      }
    };
    copy(groups_at(windows, batch, kept).masks, groups.masks);
    copy(groups_at(windows, batch, kept).bodies, groups.bodies);
  }
  if (first_level_ > 0) {
    const size_t each = kept * kGroupWords * sizeof(uint32_t);
    answers.add({reinterpret_cast<const uint8_t*>(windows), each}, batch, each);
    return;
  }
  uint8_t* packed = packed_.reserve(device_, batch * kept * kGroupReplyBytes);
  device_.pack(BitFields::top(batch * kept, kDegree, kMaskBits), {packed, kGroupReplyBytes},
               {windows, kGroupWords});
  device_.pack(BitFields::top(batch * kept, kDegree, kReplyBits),
               {packed + mask_bytes(kDegree), kGroupReplyBytes}, {windows + kDegree, kGroupWords});
  answers.add({packed, kept * kGroupReplyBytes}, batch, kept * kGroupReplyBytes);
}

}  // namespace blindfetch::lwe
