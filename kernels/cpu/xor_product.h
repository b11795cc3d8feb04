// The XOR product, and the key streams that select its rows, over the CPU's threads.
#pragma once

#include "kernels/cpu/workers.h"

namespace blindfetch::cpu {

void xor_product(Workers& workers, const XorProduct& product);
void expand_keys(Workers& workers, const KeyStreams& streams);

}  // namespace blindfetch::cpu
