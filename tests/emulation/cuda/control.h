// What a test can change about the emulated GPU.
#pragma once

#include <cstdint>

namespace blindfetch::emulation {

// A thread runs until its next barrier before another starts, so a missing barrier gives a wrong
// result in at least one of these orders. Blocks run in the same order.
enum class Order : uint8_t { kForward, kReversed, kShuffled };
void set_order(Order order);

// While broken, the GPU loses its queued work and every wait fails, as after a real fault.
void set_broken(bool broken);

}  // namespace blindfetch::emulation
