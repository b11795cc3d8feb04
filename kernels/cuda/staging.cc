#include "kernels/cuda/staging.h"

#include <algorithm>
#include <cstring>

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
      memory_(allocate_pinned(resources.ordinal(), kStageBytes)),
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

void Staging::copy_in_pieces(uint8_t* to, ByteView from) {
  if (from.size() < kWorthThreads) {
    std::memcpy(to, from.data(), from.size());
    return;
  }
  threads_.run(divide_up(from.size(), kPieceBytes), [&](size_t piece, size_t /*worker*/) {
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
  if (to.empty()) return;
  cudaStream_t stream = resources_.stream();
  const auto queue = [&](uint8_t* destination, size_t offset, size_t size) {
    check(cudaMemcpyAsync(destination, static_cast<const uint8_t*>(from) + offset, size,
                          cudaMemcpyDeviceToHost, stream),
          "copy from the GPU");
  };
  if (to.size() < kWorthThreads || is_pinned(to.data())) {
    queue(to.data(), 0, to.size());
    return;
  }
  for (size_t done = 0; done < to.size(); done += kRoundBytes) {
    const size_t size = std::min(to.size() - done, kRoundBytes);
    uint8_t* staged = take(size);
    queue(staged, done, size);
    wait();
    copy_in_pieces(&to[done], {staged, size});
  }
}

}  // namespace blindfetch::gpu
