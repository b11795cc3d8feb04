// How long an H100 takes over each kind of work, in seconds. The figures were measured on an H100
// 80GB HBM3 under CUDA 13.0, and are scaled in proportion to other sizes.
#pragma once

#include <cstddef>

namespace blindfetch::bench::h100 {

// These return the time of one copy from pinned memory, and to it.
double upload_seconds(size_t bytes);
double download_seconds(size_t bytes);

// Returns the time of a plain read of the card's memory. Work that has no figure of its own is
// taken to cost this for the bytes that it reads and writes, so its time is a lower bound.
double memory_seconds(size_t bytes);

// These return the time of one product of a batch of queries with a matrix; see Device.
double word_product_seconds(size_t matrix_bytes, size_t batch);
double exact_word_product_seconds(size_t matrix_bytes, size_t batch);
double field_product_seconds(size_t matrix_bytes, size_t batch);
double xor_product_seconds(size_t matrix_bytes, size_t batch);

// Returns the time of the NTTs of residues of degree 2^log_degree that have this many words in all.
double ntt_seconds(size_t words, size_t log_degree);

// Returns the time of multiplying and adding this many words of residues.
double fma_seconds(size_t words);

}  // namespace blindfetch::bench::h100
