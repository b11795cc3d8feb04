#include "bench/served/h100_times.h"

#include <array>
#include <cmath>
#include <span>

#include "base/sizes.h"

namespace blindfetch::bench::h100 {
namespace {

// Copies of one query at a time reach 28 GB/s where long ones reach 46, which implies this cost.
constexpr double kSecondsACopy = 3.4e-6;

// The words of the residues that were timed, and their logarithm.
constexpr double kTimedDegree = 2048;
constexpr double kTimedLogDegree = 11;

// A product's time for one byte of its matrix, at one batch size.
struct ProductTime {
  double batch;
  double seconds;
};

// Takes the time of a product with `lwe`'s matrix for a database of 4 GiB.
constexpr ProductTime from_ms(double batch, double ms) {
  return {batch, ms / 1e3 / (73728.0 * 65536)};
}

// Takes the matrix's bytes times queries a second.
constexpr ProductTime from_tb_per_s(double batch, double rate) {
  return {batch, batch / (rate * 1e12)};
}

// These are cuBLASLt's best, except the last, which only cublasGemmEx was timed at.
constexpr std::array kWordTimes{from_ms(1, 1.65),  from_ms(32, 1.68),  from_ms(64, 1.87),
                                from_ms(96, 2.54), from_ms(128, 3.32), from_ms(256, 6.97),
                                from_ms(512, 12.8)};
constexpr ProductTime kExactWordTime = from_tb_per_s(16, 44);
constexpr std::array kFieldTimes{from_tb_per_s(1, 1.9), from_tb_per_s(256, 23)};
constexpr std::array kXorTimes{from_tb_per_s(1, 5.4), from_tb_per_s(64, 51),
                               from_tb_per_s(1024, 104)};

// The time is linear between two measured batches, and in proportion to the batch past the last.
double seconds_a_byte(std::span<const ProductTime> times, double batch) {
  ProductTime below{0, 0};
  for (const ProductTime& above : times) {
    if (batch <= above.batch) {
      return std::lerp(below.seconds, above.seconds,
                       (batch - below.batch) / (above.batch - below.batch));
    }
    below = above;
  }
  return below.seconds * batch / below.batch;
}

double product_seconds(std::span<const ProductTime> times, size_t matrix_bytes, size_t batch) {
  return static_cast<double>(matrix_bytes) * seconds_a_byte(times, static_cast<double>(batch));
}

}  // namespace

double upload_seconds(size_t bytes) { return kSecondsACopy + (static_cast<double>(bytes) / 46e9); }

double download_seconds(size_t bytes) {
  return kSecondsACopy + (static_cast<double>(bytes) / 51e9);
}

double memory_seconds(size_t bytes) { return 1.39e-3 * static_cast<double>(bytes) / (4 * kGiB); }

double word_product_seconds(size_t matrix_bytes, size_t batch) {
  return product_seconds(kWordTimes, matrix_bytes, batch);
}

// Only one batch size was timed. At others, it is taken to keep its ratio to the word product.
double exact_word_product_seconds(size_t matrix_bytes, size_t batch) {
  return word_product_seconds(matrix_bytes, batch) * kExactWordTime.seconds /
         seconds_a_byte(kWordTimes, kExactWordTime.batch);
}

double field_product_seconds(size_t matrix_bytes, size_t batch) {
  return product_seconds(kFieldTimes, matrix_bytes, batch);
}

double xor_product_seconds(size_t matrix_bytes, size_t batch) {
  return product_seconds(kXorTimes, matrix_bytes, batch);
}

double ntt_seconds(size_t words, size_t log_degree) {
  return 5.9e-9 * static_cast<double>(words * log_degree) / (kTimedDegree * kTimedLogDegree);
}

double fma_seconds(size_t words) { return 13.6e-9 * static_cast<double>(words) / kTimedDegree; }

}  // namespace blindfetch::bench::h100
