// The XOR product, and the key streams that select its rows, over the CPU's threads.
#pragma once

#include "kernels/cpu/workers.h"

namespace blindfetch::cpu {

// These do what Device's functions of those names do, and are done when they return.
void xor_product(Workers& workers, const XorProduct& product);
void expand_keys(Workers& workers, const KeyStreams& streams);

}  // namespace blindfetch::cpu
