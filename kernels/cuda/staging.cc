#include "kernels/cuda/staging.h"

#include <algorithm>

#include "base/sizes.h"

namespace blindfetch::gpu {
namespace {

constexpr size_t kStageBytes = 48 * kMiB;

// A large upload goes in rounds of this size: the threads fill one while the last crosses the bus.
constexpr size_t kRoundBytes = 8 * kMiB;
constexpr size_t kPieceBytes = 128 * kKiB;

// Below this size, waking the threads takes longer than the copy.
constexpr size_t kWorthThreads = kMiB;

bool is_pinned(const void* memory) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, memory), "look at an address");
  return attributes.type == cudaMemoryTypeHost;
}

}  // namespace

Staging::Staging(const Resources& resources)
    : resources_(resources),
      memory_(resources.allocate_pinned(kStageBytes)),
      threads_(std::min<size_t>(8, available_threads())) {}

void Staging::wait() {
  resources_.wait();
  used_ = 0;
}

uint8_t* Staging::take(size_t bytes) {
  if (used_ + bytes > kStageBytes) wait();
  used_ += round_up(bytes, 256);
  return memory_.data<uint8_t>() + used_ - round_up(bytes, 256);
}

void Staging::share_out(size_t count, size_t bytes, const std::function<void(size_t)>& copy) {
  if (bytes >= kWorthThreads) {
    threads_.run(count, [&](size_t index, size_t /*worker*/) { copy(index); });
    return;
  }
  for (size_t index = 0; index < count; ++index) copy(index);
}

void Staging::copy_in_pieces(uint8_t* to, ByteView from) {
  share_out(divide_up(from.size(), kPieceBytes), from.size(), [&](size_t piece) {
    const size_t start = piece * kPieceBytes;
    std::memcpy(to + start, &from[start], std::min(kPieceBytes, from.size() - start));
  });
}

void Staging::upload(void* to, ByteView from) {
  cudaStream_t stream = resources_.stream();
  const bool direct = from.size() < kWorthThreads || is_pinned(from.data());
  for (size_t done = 0; done < from.size();) {
    ByteView part = from.subspan(done);
    if (!direct) {
      part = part.first(std::min(part.size(), kRoundBytes));
      uint8_t* staged = take(part.size());
      copy_in_pieces(staged, part);
      part = {staged, part.size()};
    }
    check(cudaMemcpyAsync(static_cast<uint8_t*>(to) + done, part.data(), part.size(),
                          cudaMemcpyHostToDevice, stream),
          "copy to the GPU");
    done += part.size();
  }
}

void Staging::download(ByteSpan to, const void* from) {
  const bool direct = to.size() < kWorthThreads;
  for (size_t done = 0; done < to.size(); done += kRoundBytes) {
    const size_t size = std::min(to.size() - done, kRoundBytes);
    uint8_t* destination = direct ? to.data() : take(size);
    check(cudaMemcpyAsync(destination, static_cast<const uint8_t*>(from) + done, size,
                          cudaMemcpyDeviceToHost, resources_.stream()),
          "copy from the GPU");
    if (direct) return;
    wait();
    copy_in_pieces(&to[done], {destination, size});
  }
}

void Staging::upload_rows(Rows<uint8_t> to, std::span<const ByteView> rows) {
  const size_t bytes = rows.empty() ? 0 : rows[0].size();
  if (bytes == 0 || bytes >= kWorthThreads || to.stride > INT32_MAX) {
    for (size_t i = 0; i < rows.size(); ++i) upload(to[i], rows[i]);
    return;
  }
  for (size_t first = 0; first < rows.size(); first += kRoundBytes / bytes) {
    const size_t count = std::min(rows.size() - first, kRoundBytes / bytes);
    uint8_t* staged = take(count * bytes);
    share_out(count, count * bytes,
              [&](size_t i) { std::memcpy(staged + (i * bytes), rows[first + i].data(), bytes); });
    const bool whole = count == 1 || to.stride == bytes;
    check(whole ? cudaMemcpyAsync(to[first], staged, count * bytes, cudaMemcpyHostToDevice,
                                  resources_.stream())
                : cudaMemcpy2DAsync(to[first], to.stride, staged, bytes, bytes, count,
                                    cudaMemcpyHostToDevice, resources_.stream()),
          "copy to the GPU");
  }
}

std::vector<Bytes> Staging::download_rows(Rows<const uint8_t> from, size_t count, size_t bytes) {
  std::vector<Bytes> rows(count);
  if (bytes == 0 || bytes > kRoundBytes || from.stride > INT32_MAX) {
    for (size_t i = 0; i < count; ++i) {
      rows[i].resize(bytes);
      download(rows[i], from[i]);
    }
    wait();
    return rows;
  }
  for (size_t first = 0; first < count; first += 2 * kRoundBytes / bytes) {
    const size_t some = std::min(count - first, 2 * kRoundBytes / bytes);
    uint8_t* staged = take(some * bytes);
    const bool whole = some == 1 || from.stride == bytes;
    check(whole ? cudaMemcpyAsync(staged, from[first], some * bytes, cudaMemcpyDeviceToHost,
                                  resources_.stream())
                : cudaMemcpy2DAsync(staged, bytes, from[first], from.stride, bytes, some,
                                    cudaMemcpyDeviceToHost, resources_.stream()),
          "copy from the GPU");
    wait();
    share_out(some, some * bytes, [&](size_t i) {
      rows[first + i].assign(staged + (i * bytes), staged + ((i + 1) * bytes));
    });
  }
  return rows;
}

}  // namespace blindfetch::gpu
