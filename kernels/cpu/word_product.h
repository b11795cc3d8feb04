// The product of a batch of words and a byte matrix.
#pragma once

#include "kernels/cpu/workers.h"
#include "kernels/device.h"

namespace blindfetch::cpu {

// These do Device::word_product and Device::exact_word_product, and are done when they return.
void word_product(Workers& workers, const ByteMatrix& matrix, size_t batch,
                  Rows<const uint32_t> words, Rows<uint32_t> sums);
void word_product(Workers& workers, const ByteMatrix& matrix, size_t batch,
                  Rows<const uint32_t> words, Rows<int64_t> sums);

}  // namespace blindfetch::cpu
