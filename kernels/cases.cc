#include "kernels/cases.h"

#include <algorithm>
#include <array>

#include "kernels/case_inputs.h"
#include "kernels/point_function.h"
#include "kernels/reference/reference_device.h"
#include "kernels/strassen.h"
#include "kernels/transfers.h"

namespace blindfetch {
namespace cases {
namespace {

template <class Sum>
KernelCase product_case(const char* kernel, size_t rows, size_t columns, size_t batch, Fill fill,
                        uint64_t most,
                        void (Device::*product)(const ByteMatrix&, size_t, Rows<const uint32_t>,
                                                Rows<Sum>)) {
  return make_case(
      kernel, concat(rows, " x ", columns, ", batch ", batch), fill, [=](Inputs& inputs) {
        const ByteMatrix matrix = inputs.matrix(rows, columns);
        Rows<const uint32_t> words = inputs.rows<const uint32_t>(batch, rows, most);
        if (fill == Fill::kLeast) {  // zero words would test nothing; these have the least limbs
          const uint32_t word = most == UINT32_MAX ? 0x7F7F7F80 : 0x7E7F7F80;
          words = {inputs.place(std::vector<uint32_t>(rows, word)), 0};
        }
        const Rows<Sum> sums = inputs.rows<Sum>(batch, columns, UINT32_MAX);
        return [=](Device& device) { (device.*product)(matrix, batch, words, sums); };
      });
}

std::string describe(const BitFields& fields) {
  return concat(fields.rows, " x ", fields.count, " of ", fields.bits, " bits at ", fields.shift,
                " mod ", fields.modulus);
}

KernelCase strassen_case(uint32_t prime, size_t rows, size_t columns, size_t batch, size_t depth,
                         bool is_prepared, Fill fill) {
  const std::string shape = concat(rows, " x ", columns, ", batch ", batch, ", depth ", depth,
                                   is_prepared ? ", prepared" : "");
  return make_case(
      prime == 0 ? "field_product" : "prime_product", shape, fill, [=](Inputs& inputs) {
        const ByteMatrix matrix = inputs.matrix(rows, columns);
        const auto product = std::make_shared<StrassenProduct>(inputs.device(), prime);
        Allocation prepared;
        if (is_prepared) {
          prepared = inputs.device().allocate(product->prepared_bytes(matrix));
          product->prepare(matrix, prepared);
        }
        // With the gaps, each row starts on a cache line.
        const size_t words = round_up(divide_up(rows * product->factor_bytes(), 4) + 3, 16) - 3;
        const auto factor_words =
            inputs.rows<const uint32_t>(batch, words, prime == 0 ? UINT32_MAX : prime - 1);
        const auto sum_words =
            inputs.rows<uint32_t>(batch, (columns * product->sum_bytes() / 4) + 13, UINT16_MAX);
        const Rows<const uint8_t> factors{reinterpret_cast<const uint8_t*>(factor_words.data),
                                          4 * factor_words.stride};
        const Rows<uint8_t> sums{reinterpret_cast<uint8_t*>(sum_words.data), 4 * sum_words.stride};
        return [=](Device& /*device*/) {
          if (prepared) {
            product->add_prepared(matrix, prepared, batch, factors, sums);
          } else {
            product->add(matrix, batch, factors, sums, depth);
          }
        };
      });
}

}  // namespace

KernelCase read(size_t words) {
  return make_case("read", format_size(4 * words), Fill::kRandom, [=](Inputs& inputs) {
    const uint32_t* from = inputs.rows<const uint32_t>(1, words, UINT32_MAX).data;
    return [=, &inputs](Device& device) { inputs.note(device.read(from, words)); };
  });
}

KernelCase copy(size_t bytes) {
  return make_case("copy", format_size(bytes), Fill::kRandom, [=](Inputs& inputs) {
    const uint8_t* from = inputs.lines(1, bytes).data;
    uint8_t* to = inputs.place(Bytes(bytes));
    return [=](Device& device) { device.copy(to, from, bytes); };
  });
}

KernelCase round_trip(size_t rows, size_t bytes) {
  return make_case("round_trip", concat(rows, " x ", bytes), Fill::kRandom, [=](Inputs& inputs) {
    const Rows<uint8_t> from = inputs.lines(rows, bytes);
    const Rows<uint8_t> between{inputs.place(Bytes(rows * bytes)), bytes};
    const Rows<uint8_t> to{inputs.place(Bytes(rows * (bytes + 1))), bytes + 1};
    const Allocation pinned = inputs.device().allocate_pinned(rows * (bytes + 3));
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
  return make_case("transfers", shape, Fill::kRandom, [=](Inputs& inputs) {
    constexpr size_t kSteps = 4;
    const size_t stride = bytes + 5;
    // Each step has its rows to upload, and then room for those that it downloads.
    const size_t size = 2 * kSteps * rows * stride;
    const auto pinned = std::make_shared<Allocation>(inputs.device().allocate_pinned(size));
    const SharedBytes host({pinned->data<uint8_t>(), size}, pinned, pinned.get());
    for (uint8_t& byte : host) byte = static_cast<uint8_t>(inputs.draw(UINT8_MAX));
    std::vector<SharedBytes> all(2 * kSteps * rows);
    for (size_t i = 0; i < all.size(); ++i) all[i] = host.slice(i * stride, bytes);
    std::swap(all[rows], all.back());  // so that not all the rows are at equal steps
    const Rows<uint8_t> shared = inputs.lines(rows, bytes);
    uint8_t* result = inputs.place(Bytes(size));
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
  return make_case(
      "arrange_rows", concat(rows, " x ", columns), Fill::kRandom, [=](Inputs& inputs) {
        const Allocation pinned = inputs.device().allocate_pinned(rows * columns);
        const ByteSpan from(pinned.data<uint8_t>(), rows * columns);
        for (uint8_t& byte : from) byte = static_cast<uint8_t>(inputs.draw(UINT8_MAX));
        uint8_t* uploaded = inputs.place(Bytes(from.size()));
        const auto words = inputs.rows<const uint32_t>(1, rows, UINT32_MAX);
        const auto sums = inputs.rows<uint32_t>(1, columns, UINT32_MAX);
        // Memory that held a larger matrix, so the padding is not zeros.
        const ByteMatrix used{inputs.matrix(rows + 256, columns + 64).memory, rows, columns};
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
  return strassen_case(prime, rows, columns, batch, depth, false, fill);
}

KernelCase prepared_strassen(size_t rows, size_t columns, size_t batch) {
  return strassen_case(0, rows, columns, batch, 1, true, Fill::kRandom);
}

KernelCase xor_product(size_t rows, size_t columns, size_t batch, Fill fill, bool reads_every_row) {
  return make_case(
      "xor_product", concat(rows, " x ", columns, ", batch ", batch), fill, [=](Inputs& inputs) {
        const Rows<uint8_t> matrix = inputs.lines(rows, columns);
        const Rows<uint8_t> bits = inputs.lines(batch, divide_up(rows, 8));
        const XorProduct product{
            {matrix.data, matrix.stride}, rows,           columns, batch, {bits.data, bits.stride},
            inputs.lines(batch, columns), reads_every_row};
        return [=](Device& device) { device.xor_product(product); };
      });
}

KernelCase expand_keys(size_t count, size_t blocks) {
  return make_case(
      "expand_keys", concat(count, " x ", blocks, " blocks"), Fill::kRandom, [=](Inputs& inputs) {
        const auto keys = inputs.rows<const uint32_t>(count, 8, UINT32_MAX);
        const Rows<uint8_t> to = inputs.lines(count, 64 * blocks);
        const KeyStreams streams{
            count, keys, 5, blocks, {reinterpret_cast<uint32_t*>(to.data), to.stride / 4}};
        return [=](Device& device) { device.expand_keys(streams); };
      });
}

KernelCase expand_points(size_t count, uint32_t levels, uint32_t first_leaf, uint32_t leaves) {
  return make_case(
      "expand_points",
      concat(count, " x ", leaves, " leaves from ", first_leaf, ", ", levels, " levels"),
      Fill::kRandom, [=](Inputs& inputs) {
        const auto keys =
            inputs.rows<const uint32_t>(count, point_function::key_words(levels), UINT32_MAX);
        const Rows<uint8_t> to =
            inputs.lines(count, size_t{leaves} * point_function::kLeafRows / 8);
        const PointKeys points{count,  keys,
                               levels, first_leaf,
                               leaves, {reinterpret_cast<uint32_t*>(to.data), to.stride / 4}};
        return [=](Device& device) { device.expand_points(points); };
      });
}

KernelCase pack(const BitFields& fields) {
  return make_case("pack", describe(fields), Fill::kRandom, [=](Inputs& inputs) {
    const auto to = inputs.rows<uint8_t>(fields.rows, fields.row_bytes(), UINT8_MAX);
    const auto from = inputs.rows<const uint32_t>(fields.rows, fields.count, UINT32_MAX);
    return [=](Device& device) { device.pack(fields, to, from); };
  });
}

KernelCase unpack(const BitFields& fields) {
  return make_case("unpack", describe(fields), Fill::kRandom, [=](Inputs& inputs) {
    const auto to = inputs.rows<uint32_t>(fields.rows, fields.count, UINT32_MAX);
    const auto from = inputs.rows<const uint8_t>(fields.rows, fields.row_bytes(), UINT8_MAX);
    return [=](Device& device) { device.unpack(fields, to, from); };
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
