#include "kernels/cpu/point_function.h"

#include "kernels/cpu/point_leaves.h"
#include "kernels/table_aes.h"

namespace blindfetch::cpu {

void expand_points(Workers& workers, const PointKeys& points) {
  const size_t pieces = divide_up(points.leaves, kMostLeaves);
  const auto with_instructions = workers.isa().expand_leaves;
  workers.for_each(points.count * pieces, 1 + (1024 * pieces / (points.leaves + points.levels + 1)),
                   [&](size_t task, Scratch& /*scratch*/) {
                     const auto done = static_cast<uint32_t>(task % pieces * kMostLeaves);
                     const LeafRange range{
                         points.keys[task / pieces], points.levels, points.first_leaf + done,
                         std::min(kMostLeaves, points.leaves - done),
                         points.to[task / pieces] + (size_t{done} * point_function::kLeafWords)};
                     with_instructions != nullptr ? with_instructions(range)
                                                  : expand_leaves_with(host_table_aes(), range);
                   });
}

}  // namespace blindfetch::cpu
