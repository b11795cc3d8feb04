#include "schemes/lwe/answer.h"

#include <algorithm>

#include "host/memory.h"
#include "kernels/elementwise.h"
#include "schemes/crypto/monomials.h"

namespace blindfetch::lwe {

void check_queries(const Params& params, ByteView message) {
  if (message.empty() || message.size() % params.query_bytes() != 0) {
    fail(ErrorKind::kInput, "malformed query: ", message.size(), " bytes is not a multiple of the ",
         params.query_bytes(), " in an lwe query");
  }
  std::vector<uint32_t> keys(2 * kPolyWords);
  for (size_t start = 0; start < message.size(); start += params.query_bytes()) {
    const elementwise::Unpack unpack{key_fields(1), {keys.data(), 0}, {&message[start], 0}};
    for (size_t group = 0; group * elementwise::kFieldsInGroup < keys.size(); ++group) {
      unpack(0, group);
    }
    for (size_t residue = 0; residue * kDegree < keys.size(); ++residue) {
      if (std::ranges::max(std::span(keys).subspan(residue * kDegree, kDegree)) >=
          kPrimes[residue % kPrimes.size()]) {
        fail(ErrorKind::kInput, "malformed query: a key's coefficient is not below its modulus");
      }
    }
  }
}

Answerer::Answerer(Device& device, const Database& database, const Params& params,
                   std::span<const Stripe> stripes, const Yield& yield)
    : device_(device),
      params_(params),
      ring_(device, ring()),
      powers_of_256_(
          monomial_factors(device, ring(), ring_.view(), {{1}, {1 << 8}, {1 << 16}, {1 << 24}})) {
  const SlotView view{params.run_bytes(), params.run_bytes(), params.rows(), params.columns()};
  require_memory(device, (view.rows + kPackingRows) * view.columns,
                 "free some, or serve with --dynamic");
  Preparation progress((view.rows * view.columns) + prepare_work(params, view.columns), yield);
  for (const Stripe& stripe : stripes) {
    stripes_.push_back(prepare_stripe(device, ring_.view(), params,
                                      load_stripe(device, database, view, stripe, progress),
                                      progress));
  }
  // Our scratch, and as much again as the words for the product's own.
  const size_t each = params.query_bytes() + (8 * (params.rows() + kPackingRows)) +
                      (24 * kPolyWords) + (12 * stripes[0].columns);
  max_batch_ = std::clamp<size_t>(device.info().scratch_bytes / each, 1, 1024);
}

Bytes Answerer::mask() const {
  Bytes all;
  for (const PreparedStripe& stripe : stripes_) append(all, stripe.mask);
  return all;
}

std::vector<Bytes> Answerer::run(size_t stripe, std::span<const Query> queries) {
  const PreparedStripe& prepared = stripes_[stripe];
  const RingView& ring = ring_.view();
  const size_t batch = queries.size();
  const size_t columns = prepared.data.columns;
  const size_t groups = columns / kDegree;
  const size_t query_bytes = params_.query_bytes();
  const size_t answer_bytes = reply_bytes(columns);
  const size_t height = kPackingRows + params_.rows();

  uint8_t* packed = packed_.reserve(device_, batch * std::max(query_bytes, answer_bytes));
  uint32_t* keys = keys_.reserve(device_, batch * 2 * kPolyWords);
  uint32_t* polys = polys_.reserve(device_, batch * std::max<size_t>(4, groups) * kPolyWords);
  uint32_t* words = words_.reserve(device_, batch * round_up(height, 16));
  uint32_t* sums = sums_.reserve(device_, batch * columns);
  const Rows<uint32_t> key_words{words, round_up(height, 16)};
  const Rows<uint32_t> row_words{words + kPackingRows, key_words.stride};

  for (size_t i = 0; i < batch; ++i) device_.upload(packed + (i * query_bytes), queries[i].bytes);
  device_.unpack(key_fields(batch), {keys, 2 * kPolyWords}, {packed, query_bytes});
  device_.unpack(params_.selection_fields(batch), row_words, {packed + kKeyBytes, query_bytes});

  // The rotation key, times 256^p for each plane p of the packing rows.
  const Polys scaled = Polys::grid(polys, batch, 4, 4 * kPolyWords, kPolyWords);
  device_.multiply(ring, scaled, Polys::grid(keys, batch, 4, 2 * kPolyWords, 0),
                   Polys::list(powers_of_256_.data(), 4, kFactorWords), Output::kAssign);
  device_.switch_modulus(ring, Polys::grid(words, batch, 4, key_words.stride, kDegree), scaled, 32);

  // The sums start as -d_h times the conjugation key.
  const Polys conjugation_keys = Polys::grid(keys + kPolyWords, batch, 1, 2 * kPolyWords, 0);
  const Polys products = Polys::grid(polys, batch, groups, groups * kPolyWords, kPolyWords);
  device_.ntt(ring, conjugation_keys);
  device_.multiply(ring, products, conjugation_keys,
                   Polys::list(prepared.last_digits.data(), groups, kFactorWords), Output::kAssign);
  device_.inverse_ntt(ring, products);
  device_.switch_modulus(ring, Polys::grid(sums, batch, groups, columns, kDegree), products, 32);

  device_.word_product(prepared.data, batch, {row_words.data, row_words.stride}, {sums, columns});
  device_.word_product(prepared.packing, batch, {key_words.data, key_words.stride},
                       {sums, columns});

  device_.pack(BitFields::top(batch, columns, kReplyBits), {packed, answer_bytes}, {sums, columns});
  std::vector<Bytes> answers(batch, Bytes(answer_bytes));
  for (size_t i = 0; i < batch; ++i) device_.download(answers[i], packed + (i * answer_bytes));
  device_.wait();
  return answers;
}

}  // namespace blindfetch::lwe
