// What the kernel cases share: making their inputs on a device, and reading back the result.
#pragma once

#include <algorithm>
#include <cstring>
#include <random>

#include "base/error.h"
#include "base/sizes.h"
#include "kernels/buffer.h"
#include "kernels/cases.h"

namespace blindfetch::cases {

// Makes a case's inputs on a device, keeps them alive, and reads them all back.
class Inputs {
 public:
  Inputs(Device& device, Fill fill) : device_(device), fill_(fill) {}

  Device& device() { return device_; }

  // In [0, most].
  uint64_t draw(uint64_t most) {
    if (fill_ != Fill::kRandom) return fill_ == Fill::kMost ? most : 0;
    return multiply_high(random_(), most + 1);
  }

  template <class Item>
  Item* place(const std::vector<Item>& items) {
    const ByteView bytes = bytes_of(items);
    const Bytes guard(kGuardBytes, 0xA5);
    uint8_t* start = buffers_.emplace_back(device_, (2 * guard.size()) + bytes.size()).data();
    device_.upload(start, guard);
    device_.upload(start + guard.size(), bytes);
    device_.upload(start + guard.size() + bytes.size(), guard);
    device_.wait();
    return reinterpret_cast<Item*>(start + guard.size());
  }

  // Returns rows of items in [0, most], with a gap after each row.
  template <class Item>
  Rows<Item> rows(size_t count, size_t length, uint64_t most) {
    std::vector<std::remove_const_t<Item>> items(count * (length + 3));
    for (auto& item : items) item = static_cast<Item>(draw(most));
    return {place(items), length + 3};
  }

  // Returns rows of bytes that each start on a cache line, with a gap after each row.
  Rows<uint8_t> lines(size_t count, size_t bytes) {
    const size_t stride = round_up(bytes, 64) + 64;
    std::vector<uint64_t> words(count * stride / 8, fill_ == Fill::kMost ? UINT64_MAX : 0);
    if (fill_ == Fill::kRandom) std::ranges::generate(words, std::ref(random_));
    return {reinterpret_cast<uint8_t*>(place(words)), stride};
  }

  // Returns a matrix that was written in several pieces, as a database is.
  ByteMatrix matrix(size_t rows, size_t columns) {
    ByteMatrix matrix = device_.make_matrix(rows, columns);
    const size_t piece =
        std::min(round_up(divide_up(rows, 2), 16), round_up(divide_up(kMiB, columns), 16));
    Bytes bytes(piece * columns, fill_ == Fill::kMost ? 0x7F : 0x80);
    for (size_t first = 0; first < rows; first += piece) {
      // Only timed cases are so large that their pieces repeat.
      const bool fresh = fill_ == Fill::kRandom && first * columns < 64 * kMiB;
      for (size_t i = 0; fresh && i < bytes.size(); i += 8) {
        const uint64_t word = random_();
        std::memcpy(&bytes[i], &word, std::min<size_t>(8, bytes.size() - i));
      }
      device_.write_rows(matrix, first,
                         ByteView(bytes).first(std::min(piece, rows - first) * columns));
    }
    return matrix;
  }

  // Written in pieces. With the greatest values, every residue is -1.
  RingMatrix ring_matrix(const RingView& ring, size_t rows, size_t columns, uint32_t bits) {
    const RingMatrix matrix{
        opaque_.emplace_back(device_, rows * columns * ring.poly_words()).data(), rows, columns};
    const size_t size = ring.degree() / 8 * bits;
    const size_t height = std::min<size_t>(divide_up(rows, 2), 37);
    Bytes bytes(height * columns * size);
    for (size_t i = 0; i < bytes.size(); i += 4) {
      const uint64_t constant = i % size == 0 ? (uint64_t{1} << bits) - 1 : 0;
      store_le(&bytes[i],
               static_cast<uint32_t>(draw(fill_ == Fill::kRandom ? UINT32_MAX : constant)));
    }
    const uint8_t* placed = place(bytes);
    for (size_t top = 0; top < rows; top += height) {
      const size_t count = std::min(height, rows - top);
      device_.write_plaintexts(ring, matrix, top, 0, {placed, columns / 2, count, 2, bits});
      device_.write_plaintexts(ring, matrix, top, columns - 1,
                               {placed, columns % 2, count, 1, bits});
    }
    return matrix;
  }

  RingView ring(const RingShape& shape) {
    return rings_.emplace_back(device_, Ring(shape.degree, shape.primes)).view();
  }

  // A grid with gaps, whose rows run backwards. Each item has room for `copies` polynomials.
  Polys polys(const RingShape& shape, size_t copies = 1,
              const std::function<int64_t()>& coefficient = nullptr) {
    const size_t stride = (copies * shape.degree * shape.primes.size()) + 16;
    const size_t row_stride = (shape.columns * stride) + 16;
    std::vector<uint32_t> words(shape.rows * row_stride);
    for (size_t poly = 0; poly < shape.rows * shape.columns; ++poly) {
      uint32_t* to = &words[(poly / shape.columns * row_stride) + (poly % shape.columns * stride)];
      for (size_t i = 0; i < shape.degree; ++i) {
        const int64_t value = coefficient ? coefficient() : 0;
        for (size_t p = 0; p < shape.primes.size(); ++p) {
          const int64_t prime = shape.primes[p];
          to[(p * shape.degree) + i] =
              coefficient ? static_cast<uint32_t>(((value % prime) + prime) % prime)
                          : static_cast<uint32_t>(draw(shape.primes[p] - 1));
        }
      }
    }
    return {place(words) + ((shape.rows - 1) * row_stride), shape.rows, shape.columns,
            -static_cast<ptrdiff_t>(row_stride), static_cast<ptrdiff_t>(stride)};
  }

  Polys factors(const RingView& ring, const RingShape& shape) {
    const Polys factors = polys(shape, 2);
    device_.make_factors(ring, factors);
    return factors;
  }

  // A grid with gaps, whose rows run backwards. Word i of each item is word(the item's column, i).
  Polys word_polys(const RingShape& shape, const std::function<uint32_t(size_t, size_t)>& word) {
    const size_t stride = shape.degree + 4;
    const size_t row_stride = (shape.columns * stride) + 4;
    std::vector<uint32_t> words(shape.rows * row_stride);
    for (size_t poly = 0; poly < shape.rows * shape.columns; ++poly) {
      const size_t column = poly % shape.columns;
      uint32_t* to = &words[(poly / shape.columns * row_stride) + (column * stride)];
      for (size_t i = 0; i < shape.degree; ++i) to[i] = word(column, i);
    }
    return {place(words) + ((shape.rows - 1) * row_stride), shape.rows, shape.columns,
            -static_cast<ptrdiff_t>(row_stride), static_cast<ptrdiff_t>(stride)};
  }

  // Records the value that a call returned, as part of the result.
  void note(uint32_t value) { noted_ = value; }

  Bytes result() {
    Bytes all;
    append_le(all, noted_);
    for (const Buffer<uint8_t>& buffer : buffers_) append(all, buffer.to_host(device_));
    return all;
  }

 private:
  static constexpr size_t kGuardBytes = 256;

  Device& device_;
  Fill fill_;
  // NOLINTNEXTLINE(bugprone-random-generator-seed,cert-msc51-cpp): all devices get the same inputs
  std::mt19937_64 random_{1};
  std::vector<Buffer<uint8_t>> buffers_;
  std::vector<Buffer<uint32_t>> opaque_;  // in an order of the device's own
  std::vector<DeviceRing> rings_;
  uint32_t noted_ = 0;
};

// `prepare` makes the inputs and returns the call.
template <class Prepare>
KernelCase make_case(const char* kernel, const std::string& shape, Fill fill,
                     const Prepare& prepare) {
  const char* extreme = fill == Fill::kMost ? ", greatest values" : ", least values";
  return {kernel, shape + (fill == Fill::kRandom ? "" : extreme), [=](Device& device) {
            const auto inputs = std::make_shared<Inputs>(device, fill);
            const auto call = prepare(*inputs);
            return Trial{[inputs, call] { call(inputs->device()); },
                         [inputs] { return inputs->result(); }};
          }};
}

}  // namespace blindfetch::cases
