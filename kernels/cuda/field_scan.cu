// The field product of a few queries, whose speed is bound by memory. Bit j of a sum is the parity
// of a whole column under a column of masks. Columns are contiguous, and so are taken as they lie.
#include "kernels/cuda/field_job.cuh"
#include "kernels/cuda/instructions.cuh"

namespace blindfetch::gpu {
namespace {

// A warp is a task. Lane 4g + t reads part t of each step, in the strip's columns 4g to 4g + 3.
constexpr uint32_t kScanColumns = 32;
constexpr uint32_t kScanStepRows = 64;
constexpr uint32_t kScanWarps = 4;

// Writes four rows of a query's eight columns of masks.
struct MakeMaskColumns {
  __device__ void operator()(size_t index) const {
    const size_t query = index / quads;
    const size_t quad = index % quads;
    uint32_t words[8];
    make_masks(words, operands.four_factors(query, 4 * quad));
    for (uint32_t j = 0; j < 8; ++j) masks[(((8 * query) + j) * quads) + quad] = words[j];
  }

  FieldOperands operands;
  uint32_t* masks;
  size_t quads;
};

// One query's sums over a strip, on the 1-bit tensor instructions.
struct TensorParities {
  // Adds a lane's sixteen rows of its columns, under those of the query's eight columns of masks.
  __device__ void add(const uint4 (&columns)[4], Rows<const uint4> masks) {
    const uint4 mask = __ldg(masks[threadIdx.x % kWarp / 4]);
#pragma unroll
    for (size_t pair = 0; pair < 2; ++pair) {
      const uint4 a = columns[2 * pair];
      const uint4 b = columns[(2 * pair) + 1];
      count_common_bits(pairs[pair], {a.x, b.x, a.y, b.y}, {mask.x, mask.y});
      count_common_bits(pairs[pair], {a.z, b.z, a.w, b.w}, {mask.z, mask.w});
    }
  }

  // Returns the lane's part of its four sums. The parts of four lanes add up to them.
  __device__ uint32_t part() const {
    uint32_t word = 0;
#pragma unroll
    for (uint32_t i = 0; i < 8; ++i)
      word |= (pairs[i / 4][i % 4] & 1U) << ((8 * (i / 2)) + (2 * (threadIdx.x % 4)) + (i % 2));
    return word;
  }

  uint32_t pairs[2][4];
};

// The same on ordinary instructions, of which it takes two for a byte.
struct PlainParities {
  __device__ void add(const uint4 (&columns)[4], Rows<const uint4> masks) {
#pragma unroll
    for (uint32_t j = 0; j < 8; ++j) {
      const uint4 mask = __ldg(masks[j]);
#pragma unroll
      for (uint32_t c = 0; c < 4; ++c) {
        uint32_t& sum = bits[(8 * c) + j];
        sum ^= columns[c].x & mask.x;
        sum ^= columns[c].y & mask.y;
        sum ^= columns[c].z & mask.z;
        sum ^= columns[c].w & mask.w;
      }
    }
  }

  __device__ uint32_t part() const {
    uint32_t word = 0;
#pragma unroll
    for (uint32_t i = 0; i < 32; ++i) word |= (static_cast<uint32_t>(__popc(bits[i])) & 1U) << i;
    return word;
  }

  uint32_t bits[32];
};

struct ScanJob {
  FieldOperands operands;
  FieldGrid grid;
  Rows<const uint4> masks;  // padded with zeros to whole slices and groups
};

// A warp loads `Steps` steps at once, to keep enough reads in flight.
template <class Parities, uint32_t Queries, uint32_t Steps>
__global__ void __launch_bounds__(kScanWarps* kWarp) scan_kernel(ScanJob job) {
  static_assert(FieldGrid::kSliceUnit % (size_t{Steps} * kScanStepRows) == 0);
  const uint32_t index = (blockIdx.x * kScanWarps) + (threadIdx.x / kWarp);
  if (index >= job.grid.tasks()) return;
  const FieldTask task = job.grid.task(index);
  const size_t column = task.column + (size_t{threadIdx.x} % kWarp / 4 * 4);
  const uint32_t part = threadIdx.x % 4;
  Parities parities[Queries] = {};
  for (uint32_t top = task.top; top < task.end; top += Steps * kScanStepRows) {
    const auto row_of = [&](uint32_t step) { return top + (step * kScanStepRows) + (16 * part); };
    uint4 bytes[Steps][4];
#pragma unroll
    for (uint32_t i = 0; i < 4 * Steps; ++i) {
      bytes[i % Steps][i / Steps] =
          __ldg(job.operands.sixteen_rows(column + (i / Steps), row_of(i % Steps)));
    }
#pragma unroll
    for (uint32_t i = 0; i < Queries * Steps; ++i) {
      const uint4* masks = job.masks[8 * (task.query + (i / Steps))] + (row_of(i % Steps) / 16);
      parities[i / Steps].add(bytes[i % Steps], {masks, job.masks.stride});
    }
  }
#pragma unroll
  for (uint32_t q = 0; q < Queries; ++q) {
    uint32_t word = parities[q].part();
    word ^= __shfl_xor_sync(~0U, word, 1);
    word ^= __shfl_xor_sync(~0U, word, 2);
    if (part == 0) job.operands.add_word(task.query + q, column, word);
  }
}

template <class Parities, uint32_t Queries, uint32_t Steps>
void run_scan(Resources& resources, const FieldOperands& operands) {
  constexpr size_t kEnoughTasks = 8192;
  constexpr size_t kLeastSliceRows = 1024;
  FieldGrid grid(operands, Queries, kScanColumns);
  grid.slice(
      std::min(divide_up(kEnoughTasks, grid.tasks()), divide_up(operands.rows, kLeastSliceRows)));
  const size_t quads = round_up(operands.rows, FieldGrid::kSliceUnit) / 4;
  const size_t queries = round_up(operands.batch, Queries);
  auto* masks = resources.scratch<uint32_t>(0, 8 * queries * quads);
  for_each_index(queries * quads, MakeMaskColumns{operands, masks, quads}, resources.stream());
  launch(scan_kernel<Parities, Queries, Steps>,
         {divide_up(grid.tasks(), kScanWarps), kScanWarps * kWarp},
         ScanJob{operands, grid, {reinterpret_cast<const uint4*>(masks), quads / 4}},
         resources.stream());
}

}  // namespace

void field_scan(Resources& resources, const FieldOperands& operands) {
  if (!resources.uses_bit_products()) {
    run_scan<PlainParities, 1, 2>(resources, operands);
  } else if (operands.batch == 1) {
    run_scan<TensorParities, 1, 4>(resources, operands);
  } else {
    run_scan<TensorParities, 8, 1>(resources, operands);
  }
}

}  // namespace blindfetch::gpu
