#include "kernels/cases.h"

#include <algorithm>
#include <array>
#include <random>

#include "base/error.h"
#include "base/sizes.h"
#include "kernels/buffer.h"
#include "kernels/point_function.h"
#include "kernels/reference/reference_device.h"
#include "kernels/strassen.h"
#include "kernels/transfers.h"

namespace blindfetch {
namespace {

// Makes a case's inputs on a device, keeps them alive, and reads them all back.
class Bench {
 public:
  Bench(Device& device, Fill fill) : device_(device), fill_(fill) {}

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
            const auto bench = std::make_shared<Bench>(device, fill);
            const auto call = prepare(*bench);
            return Trial{[bench, call] { call(bench->device()); },
                         [bench] { return bench->result(); }};
          }};
}

template <class Prepare>
KernelCase ring_case(const char* kernel, const RingShape& shape, const std::string& detail,
                     const Prepare& prepare) {
  const std::string text =
      concat(shape.rows, " x ", shape.columns, " of degree ", shape.degree, ", ",
             shape.primes.size(), " x ", std::bit_width(shape.primes[0]), "-bit", detail);
  return make_case(kernel, text, shape.fill,
                   [=](Bench& bench) { return prepare(bench, bench.ring(shape)); });
}

template <class Sum>
KernelCase product_case(const char* kernel, size_t rows, size_t columns, size_t batch, Fill fill,
                        uint64_t most,
                        void (Device::*product)(const ByteMatrix&, size_t, Rows<const uint32_t>,
                                                Rows<Sum>)) {
  return make_case(
      kernel, concat(rows, " x ", columns, ", batch ", batch), fill, [=](Bench& bench) {
        const ByteMatrix matrix = bench.matrix(rows, columns);
        Rows<const uint32_t> words = bench.rows<const uint32_t>(batch, rows, most);
        if (fill == Fill::kLeast) {  // zero words would test nothing; these have the least limbs
          const uint32_t word = most == UINT32_MAX ? 0x7F7F7F80 : 0x7E7F7F80;
          words = {bench.place(std::vector<uint32_t>(rows, word)), 0};
        }
        const Rows<Sum> sums = bench.rows<Sum>(batch, columns, UINT32_MAX);
        return [=](Device& device) { (device.*product)(matrix, batch, words, sums); };
      });
}

// Returns the masks, or the bodies, of the inputs of CMux gates. Neighbouring columns differ by
// edge values in their first words: no difference, the ends of the range, and halves of a digit.
Polys gate_inputs(Bench& bench, const RingShape& shape, size_t columns) {
  constexpr uint32_t kHalf = 1U << 31U;
  constexpr std::array<uint32_t, 9> kEdges{0,          kHalf,     kHalf - 1,  kHalf + 1, 1,
                                           UINT32_MAX, 1U << 16U, 0xFFFF0000, 0xFFFF};
  return bench.word_polys(
      {shape.degree, shape.primes, shape.rows, columns}, [&](size_t column, size_t i) {
        if (i < kEdges.size()) return static_cast<uint32_t>(0x9E3779B1 + (column * kEdges.at(i)));
        if (shape.fill == Fill::kRandom) return static_cast<uint32_t>(bench.draw(UINT32_MAX));
        return static_cast<uint32_t>(column * (shape.fill == Fill::kMost ? kHalf - 1 : kHalf));
      });
}

std::string describe(const BitFields& fields) {
  return concat(fields.rows, " x ", fields.count, " of ", fields.bits, " bits at ", fields.shift,
                " mod ", fields.modulus);
}

}  // namespace

namespace cases {

KernelCase read(size_t words) {
  return make_case("read", format_size(4 * words), Fill::kRandom, [=](Bench& bench) {
    const uint32_t* from = bench.rows<const uint32_t>(1, words, UINT32_MAX).data;
    return [=, &bench](Device& device) { bench.note(device.read(from, words)); };
  });
}

KernelCase copy(size_t bytes) {
  return make_case("copy", format_size(bytes), Fill::kRandom, [=](Bench& bench) {
    const uint8_t* from = bench.lines(1, bytes).data;
    uint8_t* to = bench.place(Bytes(bytes));
    return [=](Device& device) { device.copy(to, from, bytes); };
  });
}

KernelCase round_trip(size_t rows, size_t bytes) {
  return make_case("round_trip", concat(rows, " x ", bytes), Fill::kRandom, [=](Bench& bench) {
    const Rows<uint8_t> from = bench.lines(rows, bytes);
    const Rows<uint8_t> between{bench.place(Bytes(rows * bytes)), bytes};
    const Rows<uint8_t> to{bench.place(Bytes(rows * (bytes + 1))), bytes + 1};
    const Allocation pinned = bench.device().allocate_pinned(rows * (bytes + 3));
    return [=](Device& device) {
      using enum DeviceStream;
      const Rows<uint8_t> host{pinned.data<uint8_t>(), bytes + 3};
      device.order_after(kDownload, device.record(kCompute));
      device.download_rows(kDownload, {host, {from.data, from.stride}, rows, bytes});
      device.order_after(kUpload, device.record(kDownload));
      device.upload_rows(kUpload, {between, {host.data, host.stride}, rows, bytes});
      device.order_after(kCompute, device.record(kUpload));
      device.copy_rows({to, {between.data, between.stride}, rows, bytes});
      device.wait_for(device.record(kCompute));
    };
  });
}

KernelCase transfers(size_t rows, size_t bytes, size_t ring_bytes) {
  const std::string shape = concat(rows, " x ", bytes, " through ", ring_bytes);
  return make_case("transfers", shape, Fill::kRandom, [=](Bench& bench) {
    constexpr size_t kSteps = 4;
    const size_t stride = bytes + 5;
    // Each step has its rows to upload, and then room for those that it downloads.
    const size_t size = 2 * kSteps * rows * stride;
    const auto pinned = std::make_shared<Allocation>(bench.device().allocate_pinned(size));
    const SharedBytes host({pinned->data<uint8_t>(), size}, pinned, pinned.get());
    for (uint8_t& byte : host) byte = static_cast<uint8_t>(bench.draw(UINT8_MAX));
    std::vector<SharedBytes> all(2 * kSteps * rows);
    for (size_t i = 0; i < all.size(); ++i) all[i] = host.slice(i * stride, bytes);
    std::swap(all[rows], all.back());  // so that not all the rows are at equal steps
    const Rows<uint8_t> shared = bench.lines(rows, bytes);
    uint8_t* result = bench.place(Bytes(size));
    return [=](Device& device) {
      Transfers copies(device, ring_bytes);
      Event finished;
      for (size_t step = 0; step < kSteps; ++step) {
        copies.upload(shared, std::span(all).subspan(2 * step * rows, rows));
        copies.upload(shared.data, ByteView(host).subspan(step, bytes / 2));
        copies.download(std::span(all).subspan(((2 * step) + 1) * rows, rows),
                        {shared.data, shared.stride});
        finished = copies.end_step().finished;
      }
      device.wait_for(finished);
      device.upload(result, host);
      device.wait();
    };
  });
}

KernelCase word_product(size_t rows, size_t columns, size_t batch, Fill fill) {
  return product_case("word_product", rows, columns, batch, fill, UINT32_MAX,
                      &Device::word_product);
}

KernelCase exact_word_product(size_t rows, size_t columns, size_t batch, Fill fill) {
  return product_case("exact_word_product", rows, columns, batch, fill, kMostInSignedBytes,
                      &Device::exact_word_product);
}

KernelCase streamed_product(size_t rows, size_t columns) {
  return make_case("arrange_rows", concat(rows, " x ", columns), Fill::kRandom, [=](Bench& bench) {
    const Allocation pinned = bench.device().allocate_pinned(rows * columns);
    const ByteSpan from(pinned.data<uint8_t>(), rows * columns);
    for (uint8_t& byte : from) byte = static_cast<uint8_t>(bench.draw(UINT8_MAX));
    uint8_t* uploaded = bench.place(Bytes(from.size()));
    const auto words = bench.rows<const uint32_t>(1, rows, UINT32_MAX);
    const auto sums = bench.rows<uint32_t>(1, columns, UINT32_MAX);
    // Memory that held a larger matrix, so the padding is not zeros.
    const ByteMatrix used{bench.matrix(rows + 256, columns + 64).memory, rows, columns};
    return [=, keep = pinned](Device& device) {
      using enum DeviceStream;
      device.order_after(kUpload, device.record(kCompute));
      device.upload_rows(kUpload, {{uploaded, columns}, {from.data(), columns}, rows, columns});
      device.order_after(kCompute, device.record(kUpload));
      ByteMatrix matrix = used;
      device.arrange_rows(matrix, uploaded);
      device.word_product(matrix, 1, words, sums);
    };
  });
}

KernelCase strassen(uint32_t prime, size_t rows, size_t columns, size_t batch, size_t depth,
                    Fill fill) {
  return make_case(
      prime == 0 ? "field_product" : "prime_product",
      concat(rows, " x ", columns, ", batch ", batch, ", depth ", depth), fill, [=](Bench& bench) {
        const ByteMatrix matrix = bench.matrix(rows, columns);
        const auto product = std::make_shared<StrassenProduct>(bench.device(), prime);
        // With the gaps, each row starts on a cache line.
        const size_t words = round_up(divide_up(rows * product->factor_bytes(), 4) + 3, 16) - 3;
        const auto factors =
            bench.rows<const uint32_t>(batch, words, prime == 0 ? UINT32_MAX : prime - 1);
        const auto sums =
            bench.rows<uint32_t>(batch, (columns * product->sum_bytes() / 4) + 13, UINT16_MAX);
        return [=](Device& /*device*/) {
          product->add(matrix, batch,
                       {reinterpret_cast<const uint8_t*>(factors.data), 4 * factors.stride},
                       {reinterpret_cast<uint8_t*>(sums.data), 4 * sums.stride}, depth);
        };
      });
}

KernelCase xor_product(size_t rows, size_t columns, size_t batch, Fill fill, bool reads_every_row) {
  return make_case(
      "xor_product", concat(rows, " x ", columns, ", batch ", batch), fill, [=](Bench& bench) {
        const Rows<uint8_t> matrix = bench.lines(rows, columns);
        const Rows<uint8_t> bits = bench.lines(batch, divide_up(rows, 8));
        const XorProduct product{
            {matrix.data, matrix.stride}, rows,           columns, batch, {bits.data, bits.stride},
            bench.lines(batch, columns),  reads_every_row};
        return [=](Device& device) { device.xor_product(product); };
      });
}

KernelCase expand_keys(size_t count, size_t blocks) {
  return make_case(
      "expand_keys", concat(count, " x ", blocks, " blocks"), Fill::kRandom, [=](Bench& bench) {
        const auto keys = bench.rows<const uint32_t>(count, 8, UINT32_MAX);
        const Rows<uint8_t> to = bench.lines(count, 64 * blocks);
        const KeyStreams streams{
            count, keys, 5, blocks, {reinterpret_cast<uint32_t*>(to.data), to.stride / 4}};
        return [=](Device& device) { device.expand_keys(streams); };
      });
}

KernelCase expand_points(size_t count, uint32_t levels, uint32_t first_leaf, uint32_t leaves) {
  return make_case(
      "expand_points",
      concat(count, " x ", leaves, " leaves from ", first_leaf, ", ", levels, " levels"),
      Fill::kRandom, [=](Bench& bench) {
        const auto keys =
            bench.rows<const uint32_t>(count, point_function::key_words(levels), UINT32_MAX);
        const Rows<uint8_t> to = bench.lines(count, size_t{leaves} * point_function::kLeafRows / 8);
        const PointKeys points{count,  keys,
                               levels, first_leaf,
                               leaves, {reinterpret_cast<uint32_t*>(to.data), to.stride / 4}};
        return [=](Device& device) { device.expand_points(points); };
      });
}

KernelCase pack(const BitFields& fields) {
  return make_case("pack", describe(fields), Fill::kRandom, [=](Bench& bench) {
    const auto to = bench.rows<uint8_t>(fields.rows, fields.row_bytes(), UINT8_MAX);
    const auto from = bench.rows<const uint32_t>(fields.rows, fields.count, UINT32_MAX);
    return [=](Device& device) { device.pack(fields, to, from); };
  });
}

KernelCase unpack(const BitFields& fields) {
  return make_case("unpack", describe(fields), Fill::kRandom, [=](Bench& bench) {
    const auto to = bench.rows<uint32_t>(fields.rows, fields.count, UINT32_MAX);
    const auto from = bench.rows<const uint8_t>(fields.rows, fields.row_bytes(), UINT8_MAX);
    return [=](Device& device) { device.unpack(fields, to, from); };
  });
}

KernelCase ntt(const RingShape& shape) {
  return ring_case("ntt", shape, "", [=](Bench& bench, const RingView& ring) {
    return [=, polys = bench.polys(shape)](Device& device) { device.ntt(ring, polys); };
  });
}

KernelCase inverse_ntt(const RingShape& shape) {
  return ring_case("inverse_ntt", shape, "", [=](Bench& bench, const RingView& ring) {
    return [=, polys = bench.polys(shape)](Device& device) { device.inverse_ntt(ring, polys); };
  });
}

KernelCase lift(const RingShape& shape, uint32_t modulus) {
  return ring_case(
      "lift", shape, concat(", from ", modulus), [=](Bench& bench, const RingView& ring) {
        const Polys to = bench.polys(shape);
        std::vector<uint32_t> words(shape.columns * shape.degree);
        for (uint32_t& word : words) {  // the ends of the range are those of the centred values
          word = static_cast<uint32_t>((bench.draw(modulus - 1) + ((modulus + 1) / 2)) % modulus);
        }
        const Polys from = Polys::list(bench.place(words), shape.columns, shape.degree);
        return [=](Device& device) { device.lift(ring, to, from, modulus); };
      });
}

KernelCase uniform(const RingShape& shape) {
  return ring_case("uniform", shape, "", [=](Bench& bench, const RingView& ring) {
    const Polys to = bench.polys(shape);
    const Polys seeds = bench.polys(shape);
    return [=](Device& device) { device.uniform(ring, to, seeds); };
  });
}

KernelCase ring_product(const RingShape& shape, size_t matrix_rows, uint32_t bits, Output output) {
  const std::string detail =
      concat(", ", matrix_rows, " rows", output == Output::kAdd ? ", adding" : "");
  return ring_case("ring_product", shape, detail, [=](Bench& bench, const RingView& ring) {
    const Polys to = bench.polys(shape);
    const Polys vectors = bench.polys({shape.degree, shape.primes, shape.rows, matrix_rows});
    const RingMatrix matrix = bench.ring_matrix(ring, matrix_rows, shape.columns, bits);
    return [=](Device& device) { device.ring_product(ring, to, vectors, matrix, output); };
  });
}

KernelCase multiply(const RingShape& shape, Output output) {
  const bool add = output == Output::kAdd;
  return ring_case(
      "multiply", shape, add ? ", adding" : ", in place", [=](Bench& bench, const RingView& ring) {
        const Polys to = bench.polys(shape);
        const Polys from = add ? bench.polys(shape) : to;
        Polys factors = bench.factors(ring, shape);
        factors.row_stride = 0;
        return [=](Device& device) { device.multiply(ring, to, from, factors, output); };
      });
}

KernelCase column_product(const RingShape& shape, size_t matrix_rows, Output output) {
  return ring_case("column_product", shape,
                   concat(", ", matrix_rows, " rows", output == Output::kAdd ? ", adding" : ""),
                   [=](Bench& bench, const RingView& ring) {
                     constexpr size_t kFirst = 64;
                     const Polys to = bench.polys(shape);
                     const ByteMatrix matrix = bench.matrix(matrix_rows, kFirst + to.count());
                     const Polys factors = bench.factors(
                         ring,
                         {shape.degree, shape.primes, 1, divide_up(matrix_rows, shape.degree)});
                     return [=](Device& device) {
                       device.column_product(ring, to, matrix, kFirst, factors, output);
                     };
                   });
}

KernelCase automorphism(const RingShape& shape, bool in_place) {
  return ring_case("automorphism", shape, in_place ? ", in place" : "",
                   [=](Bench& bench, const RingView& ring) {
                     std::vector<uint32_t> odd(shape.columns);
                     for (uint32_t& exponent : odd) {
                       exponent = static_cast<uint32_t>((2 * bench.draw(shape.degree - 1)) + 1);
                     }
                     const uint32_t* exponents = bench.place(odd);
                     const Polys to = bench.polys(shape);
                     const Polys from = in_place ? to : bench.polys(shape);
                     return [=](Device& device) { device.automorphism(ring, to, from, exponents); };
                   });
}

KernelCase transpose(const RingShape& shape) {
  return ring_case("transpose", shape, "", [=](Bench& bench, const RingView& ring) {
    return [=, squares = bench.polys(shape)](Device& device) { device.transpose(ring, squares); };
  });
}

KernelCase switch_modulus(const RingShape& shape, uint32_t bits) {
  return ring_case("switch_modulus", shape, concat(", to ", bits, " bits"),
                   [=](Bench& bench, const RingView& ring) {
                     const Polys to = bench.polys(shape);
                     const Polys from = bench.polys(shape);
                     return [=](Device& device) { device.switch_modulus(ring, to, from, bits); };
                   });
}

KernelCase cmux(const RingShape& shape, uint32_t mask_base, uint32_t body_base, bool shared) {
  const std::string detail =
      concat(", bases ", mask_base, " and ", body_base, shared ? ", shared" : "");
  return ring_case("cmux", shape, detail, [=](Bench& bench, const RingView& ring) {
    const auto output = [&] {
      return bench.word_polys(shape, [](size_t /*column*/, size_t /*i*/) { return 0xA5A5A5A5; });
    };
    // Factors of zero would hide the digits, so beside extreme inputs every residue is -1.
    const auto factors = [&] {
      const Polys pairs = bench.polys({shape.degree, shape.primes, shape.rows, 2}, 2, [&] {
        return shape.fill == Fill::kRandom ? static_cast<int64_t>(bench.draw(INT64_MAX)) : -1;
      });
      bench.device().make_factors(ring, pairs);
      return pairs;
    };
    const ptrdiff_t step = shared ? 1 : 2;
    const size_t columns = shared ? shape.columns + 1 : 2 * shape.columns;
    Polys masks = gate_inputs(bench, shape, columns);
    const Polys bodies = gate_inputs(bench, shape, columns);
    if (shared) masks.row_stride = 0;
    const auto from = [&](const Polys& all, size_t column) {
      return Polys{all.at(0, column), shape.rows, shape.columns, all.row_stride,
                   step * all.column_stride};
    };
    CmuxGates gates{{output(), output()},
                    {from(masks, 0), from(bodies, 0)},
                    {from(masks, 1), from(bodies, 1)},
                    factors(),
                    factors(),
                    mask_base,
                    body_base};
    if (shared) gates.mask_factors.row_stride = 0;
    return [=](Device& device) { device.cmux(ring, gates); };
  });
}

KernelCase round_to_digit(const RingShape& shape, uint64_t gadget) {
  return ring_case("round_to_digit", shape, concat(", by ", gadget),
                   [=](Bench& bench, const RingView& ring) {
                     const Polys polys = bench.polys(shape);
                     return [=](Device& device) { device.round_to_digit(ring, polys, gadget); };
                   });
}

KernelCase write_planes(const RingShape& shape, int64_t bound) {
  return ring_case(
      "write_planes", shape, concat(", within ", bound), [=](Bench& bench, const RingView& ring) {
        constexpr size_t kFirst = 64;
        const Polys polys = bench.polys(shape, 1, [&] {
          return static_cast<int64_t>(bench.draw(2 * static_cast<uint64_t>(bound))) - bound;
        });
        // A matrix is opaque, so a product reads it back.
        const ByteMatrix matrix =
            bench.matrix(4 * shape.columns, kFirst + (shape.rows * shape.degree));
        std::vector<uint32_t> weights(matrix.rows);
        for (size_t i = 0; i < weights.size(); ++i) {
          weights[i] = static_cast<uint32_t>(((2 * i) + 1) * 0x9E3779B1);
        }
        const Rows<const uint32_t> words{bench.place(weights), 0};
        const auto sums = bench.rows<uint32_t>(1, matrix.columns, 0);
        return [=, &bench](Device& device) {
          ByteMatrix planes = matrix;
          bench.note(device.write_planes(ring, planes, kFirst, polys) ? 1 : 0);
          device.word_product(planes, 1, words, sums);
        };
      });
}

}  // namespace cases

Bytes result_on(Device& device, const KernelCase& kernel_case) {
  const Trial trial = kernel_case.set_up(device);
  trial.run();
  return trial.result();
}

bool agrees_with_reference(Device& device, const KernelCase& kernel_case) {
  return result_on(device, kernel_case) == result_on(*make_reference_device(), kernel_case);
}

}  // namespace blindfetch
