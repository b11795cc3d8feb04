// The field product of many queries on the 1-bit tensor instructions: a product of bit matrices,
// the queries' masks by the columns, of which only the parities are kept.
//
// The masks are the instruction's first operand, and are stored just as its lanes take them. So no
// operand is moved between registers, and a lane ends with all eight bits of its sums.
#include "kernels/cuda/field_job.cuh"
#include "kernels/cuda/instructions.cuh"

namespace blindfetch::gpu {
namespace {

// A block is a task, and each of its eight warps has 64 columns of eight queries. An instruction
// takes half a step, of eight columns and of two masks of each of those queries.
constexpr uint32_t kTensorColumns = 128;
constexpr uint32_t kTensorQueries = 32;
constexpr uint32_t kTensorStepRows = 64;

// Steps pass through shared memory, in stages that all fit the 99 KiB of the smallest GPUs. Sizes
// are in vectors of 16 bytes. A stage has the masks of both halves, and then their columns, between
// which a gap keeps the two halves of a column in different banks.
constexpr uint32_t kStages = 4;
constexpr uint32_t kHalfMasks = 16 * kTensorQueries;
constexpr uint32_t kHalfColumns = (2 * kTensorColumns) + 4;
constexpr uint32_t kStageVectors = 2 * (kHalfMasks + kHalfColumns);

// Writes a lane's masks for half a step: lane 4g + t has rows 8t to 8t + 7 of the warp's query g.
// The order is group, half step, eight queries, pair of masks, lane.
struct MakeMaskOperands {
  __device__ void operator()(size_t index) const {
    const size_t lane = index % kWarp;
    const size_t half = index / (4 * kWarp);
    const size_t query = (half / halves * kTensorQueries) + (index % (4 * kWarp) / 4);
    const size_t row = (half % halves * (kTensorStepRows / 2)) + (8 * (lane % 4));
    uint32_t first[8];
    uint32_t second[8];
    make_masks(first, operands.four_factors(query, row));
    make_masks(second, operands.four_factors(query, row + 4));
    for (size_t j = 0; j < 8; j += 2) {
      masks[(4 * (index - lane)) + (j / 2 * kWarp) + lane] = {first[j], first[j + 1], second[j],
                                                              second[j + 1]};
    }
  }

  FieldOperands operands;
  uint4* masks;
  size_t halves;
};

struct TensorJob {
  FieldOperands operands;
  FieldGrid grid;
  Rows<const uint4> masks;  // a row for each group
};

// A lane's operands for half a step.
struct HalfStep {
  __device__ void load(const uint4* stage, uint32_t half) {
    const uint32_t warp = threadIdx.x / kWarp;
    const uint32_t lane = threadIdx.x % kWarp;
    const uint4* all_masks = stage + (size_t{half} * kHalfMasks);
    const auto* lines = reinterpret_cast<const uint2*>(stage + (size_t{2} * kHalfMasks) +
                                                       (size_t{half} * kHalfColumns));
#pragma unroll
    for (uint32_t i = 0; i < 4; ++i) masks[i] = all_masks[(((warp / 2 * 4) + i) * kWarp) + lane];
#pragma unroll
    for (uint32_t i = 0; i < 8; ++i) columns[i] = lines[(((warp % 2 * 8) + i) * kWarp) + lane];
  }

  __device__ void add_to(uint32_t (&counts)[8][4][4]) const {
#pragma unroll
    for (uint32_t i = 0; i < 32; ++i)
      count_common_bits(counts[i % 8][i / 8], masks[i / 8], columns[i % 8]);
  }

  uint4 masks[4];
  uint2 columns[8];
};

// Returns the column that goes to a line of shared memory. Of lines 8i to 8i + 7, lane 4g + t gets
// the counts of 2t and 2t + 1, and in this order those of i and i + 1 make up a word of sums.
__device__ uint32_t column_of_line(uint32_t line) {
  return (line / 16 * 16) + (line % 8 / 2 * 4) + (line / 8 % 2 * 2) + (line % 2);
}

__global__ void __launch_bounds__(kBlockThreads, 1) tensor_kernel(TensorJob job) {
  const FieldTask task = job.grid.task(blockIdx.x);
  const uint32_t first_step = task.top / kTensorStepRows;
  const uint32_t end_step = (task.end + kTensorStepRows - 1) / kTensorStepRows;
  const auto stage_of = [](uint32_t step) {
    return reinterpret_cast<uint4*>(blindfetch_shared_words) +
           (size_t{step % kStages} * kStageVectors);
  };
  const uint32_t line = threadIdx.x / 4;
  const uint32_t part = threadIdx.x % 4;
  const uint4* masks = job.masks[task.query / kTensorQueries] + threadIdx.x;
  const auto start_step = [&](uint32_t step) {
    if (step < end_step) {
      uint4* stage = stage_of(step);
#pragma unroll
      for (uint32_t i = 0; i < 2 * kHalfMasks; i += kBlockThreads)
        start_copy(stage + i + threadIdx.x, masks + (size_t{step} * 2 * kHalfMasks) + i);
#pragma unroll
      for (uint32_t i = 0; i < kTensorColumns; i += kBlockThreads / 4) {
        const uint32_t place =
            (2 * kHalfMasks) + (part / 2 * kHalfColumns) + (2 * (line + i)) + (part % 2);
        start_copy(stage + place,
                   job.operands.sixteen_rows(task.column + column_of_line(line + i),
                                             (step * kTensorStepRows) + (16 * part)));
      }
    }
    end_copy_group();
  };

  for (uint32_t i = 0; i < kStages; ++i) start_step(first_step + i);
  wait_for_copy_groups<kStages - 1>();
  __syncthreads();
  uint32_t counts[8][4][4] = {};  // by eight columns, and then by pair of masks
  HalfStep halves[2];
  halves[0].load(stage_of(first_step), 0);
  // Each half is loaded while the one before it is multiplied.
  for (uint32_t step = first_step; step < end_step; ++step) {
    halves[1].load(stage_of(step), 1);
    halves[0].add_to(counts);
    wait_for_copy_groups<kStages - 2>();
    __syncthreads();  // the next step has arrived, and nobody still reads this one
    halves[0].load(stage_of(step + 1), 0);
    start_step(step + kStages);
    halves[1].add_to(counts);
  }

  const uint32_t warp = threadIdx.x / kWarp;
  const size_t query = task.query + (size_t{warp} / 2 * 8) + (threadIdx.x % kWarp / 4);
  const size_t column = task.column + (size_t{warp} % 2 * 64) + (size_t{4} * part);
#pragma unroll
  for (size_t w = 0; w < 4; ++w) {
    uint32_t word = 0;
#pragma unroll
    for (uint32_t i = 0; i < 32; ++i) {
      const uint32_t byte = i / 8;
      const uint32_t bit = i % 8;
      word |= (counts[(2 * w) + (byte / 2)][bit / 2][(bit % 2 * 2) + (byte % 2)] & 1U) << i;
    }
    job.operands.add_word(query, column + (16 * w), word);
  }
}

}  // namespace

void field_tensor_product(Resources& resources, const FieldOperands& operands) {
  FieldGrid grid(operands, kTensorQueries, kTensorColumns);
  grid.slice_for_rounds(resources.multiprocessors());
  const size_t halves = 2 * divide_up(operands.rows, kTensorStepRows);
  const size_t group_vectors = halves * kHalfMasks;
  auto* masks = resources.scratch<uint4>(0, grid.groups * group_vectors);
  for_each_index(grid.groups * group_vectors / 4, MakeMaskOperands{operands, masks, halves},
                 resources.stream());
  launch(tensor_kernel, {grid.tasks(), kBlockThreads, size_t{4} * kStages * kStageVectors},
         TensorJob{operands, grid, {masks, group_vectors}}, resources.stream());
}

}  // namespace blindfetch::gpu
