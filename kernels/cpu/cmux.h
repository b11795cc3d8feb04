// CMux gates, over the CPU's threads.
#pragma once

#include "kernels/cpu/workers.h"
#include "kernels/ring.h"

namespace blindfetch::cpu {

// Does what Device::cmux does, and is done when it returns.
void cmux(Workers& workers, const RingView& ring, const CmuxGates& gates);

}  // namespace blindfetch::cpu
