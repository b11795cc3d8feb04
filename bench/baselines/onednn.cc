// The word product against oneDNN's int8 multiplication, with a word as four rows of bytes.
#include <dnnl.hpp>
#include <optional>

#include "bench/baselines/baseline.h"

// Not from <omp.h>, which each compiler has its own of.
extern "C" void omp_set_num_threads(int count);

namespace blindfetch::bench {
namespace {

using Memory = dnnl::memory;
using Type = Memory::data_type;
using Order = Memory::format_tag;

constexpr size_t kWordColumns = 16384;

Memory::desc shape(size_t rows, size_t columns, Type type, Order order = Order::ab) {
  return {{static_cast<Memory::dim>(rows), static_cast<Memory::dim>(columns)}, type, order};
}

class OneDnn final : public Baseline {
 public:
  OneDnn(Device& cpu, size_t size)
      : cpu_(cpu),
        rows_(size / kWordColumns),
        bytes_(noise(size)),
        matrix_(cpu.make_matrix(rows_, kWordColumns)) {
    // Without VNNI, its sums of two byte products saturate. Bytes of seven bits cannot reach that.
    for (uint8_t& byte : bytes_) byte = static_cast<uint8_t>((byte / 2) - 64);
    cpu.write_rows(matrix_, 0, bytes_);
  }

  void ask(size_t batch) override {
    batch_ = batch;
    words_.resize(batch * rows_);
    std::ranges::copy(noise(4 * words_.size()), writable_bytes_of(words_).begin());
    limbs_.resize(4 * words_.size());
    partial_.resize(4 * batch * kWordColumns);
    ours_.resize(batch * kWordColumns);
    theirs_.resize(batch * kWordColumns);
    plan_ = {};
  }

  void run_ours() override {
    std::ranges::fill(ours_, 0);
    cpu_.word_product(matrix_, batch_, {words_.data(), rows_}, {ours_.data(), kWordColumns});
  }

  std::vector<Way> their_ways() override {
    return {{"matmul", [this] { multiply<dnnl::matmul>(); }},
            {"inner_product", [this] { multiply<dnnl::inner_product_forward>(); }}};
  }

  bool agree() override { return ours_ == theirs_; }

 private:
  struct Plan {
    dnnl::primitive primitive;
    Memory weights;  // in the order that it prefers
  };

  template <class Primitive>
  void multiply() {
    const Memory limbs(shape(4 * batch_, rows_, Type::u8), engine_, limbs_.data());
    const Memory partial(shape(4 * batch_, kWordColumns, Type::s32), engine_, partial_.data());
    if (!plan_) plan_ = make_plan<Primitive>(limbs.get_desc(), partial.get_desc());
    for (size_t limb = 0; limb < 4 * batch_; ++limb) {
      const uint32_t* from = &words_[limb / 4 * rows_];
      std::transform(
          from, from + rows_, &limbs_[limb * rows_],
          [shift = limb % 4 * 8](uint32_t word) { return static_cast<uint8_t>(word >> shift); });
    }
    plan_->primitive.execute(
        stream_,
        {{DNNL_ARG_SRC, limbs}, {DNNL_ARG_WEIGHTS, plan_->weights}, {DNNL_ARG_DST, partial}});
    stream_.wait();
    for (size_t query = 0; query < batch_; ++query) {
      const Rows<const uint32_t> from{&partial_[4 * query * kWordColumns], kWordColumns};
      for (size_t c = 0; c < kWordColumns; ++c) {
        theirs_[(query * kWordColumns) + c] =
            from[0][c] + (from[1][c] << 8U) + (from[2][c] << 16U) + (from[3][c] << 24U);
      }
    }
  }

  template <class Primitive>
  Plan make_plan(const Memory::desc& limbs, const Memory::desc& partial) {
    constexpr bool kTransposed = !std::is_same_v<Primitive, dnnl::matmul>;
    const auto weights = [&](Order order) {
      return kTransposed ? shape(kWordColumns, rows_, Type::s8, order)
                         : shape(rows_, kWordColumns, Type::s8, order);
    };
    const auto described = [&]() -> Primitive::desc {
      if constexpr (kTransposed) {
        return {dnnl::prop_kind::forward_inference, limbs, weights(Order::any), partial};
      } else {
        return {limbs, weights(Order::any), partial};
      }
    };
    const typename Primitive::primitive_desc chosen(described(), engine_);
    Plan plan{Primitive(chosen), Memory(chosen.weights_desc(), engine_)};
    Memory plain(weights(kTransposed ? Order::ba : Order::ab), engine_, bytes_.data());
    dnnl::reorder(plain, plan.weights).execute(stream_, plain, plan.weights);
    return plan;
  }

  Device& cpu_;
  size_t rows_;
  Bytes bytes_;
  ByteMatrix matrix_;
  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  std::optional<Plan> plan_;
  size_t batch_ = 0;
  std::vector<uint32_t> words_;
  Bytes limbs_;
  std::vector<uint32_t> partial_;
  std::vector<uint32_t> ours_;
  std::vector<uint32_t> theirs_;
};

}  // namespace

std::unique_ptr<Baseline> against_onednn(Device& cpu, size_t size) {
  omp_set_num_threads(1);
  if (cpu.info().isa == "avx2") dnnl::set_max_cpu_isa(dnnl::cpu_isa::avx2);
  return std::make_unique<OneDnn>(cpu, size);
}

}  // namespace blindfetch::bench
