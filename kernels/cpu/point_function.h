// Device::expand_points on the CPU.
#pragma once

#include "kernels/cpu/workers.h"

namespace blindfetch::cpu {

void expand_points(Workers& workers, const PointKeys& points);

}  // namespace blindfetch::cpu
