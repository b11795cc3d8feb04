// Runs a kernel's blocks one after another, with a fiber for each thread that is at a barrier.
#include <cuda_runtime.h>
#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstdlib>
#include <deque>
#include <iostream>
#include <map>
#include <mutex>
#include <numeric>
#include <random>
#include <span>
#include <vector>

namespace {
constexpr size_t kMostSharedBytes = size_t{99} * 1024;  // the least among sm_80 and later
constexpr size_t kDefaultSharedBytes = size_t{48} * 1024;
}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's names
constinit thread_local uint3 threadIdx{}, blockIdx{}, gridDim{};
// NOLINTNEXTLINE(misc-use-internal-linkage): the kernels declare it
alignas(16) thread_local uint32_t blindfetch_shared_words[kMostSharedBytes / 4];

namespace blindfetch::emulation {
namespace {

namespace context = boost::context;
constexpr unsigned kWarp = 32;
std::atomic<Order> current_order = Order::kShuffled;

[[noreturn]] void misuse(const char* what) {
  std::cerr << "emulated GPU: " << what << '\n';
  std::abort();
}

// A fiber ends without returning through its first frames. The sanitizer would keep their guards,
// and blame whatever is mapped there next.
struct FiberStack : context::protected_fixedsize_stack {
  FiberStack() : context::protected_fixedsize_stack(size_t{64} * 1024) {}

  // Boost calls it through a template.
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  void deallocate(context::stack_context& stack) {
    ASAN_UNPOISON_MEMORY_REGION(static_cast<char*>(stack.sp) - stack.size, stack.size);
    context::protected_fixedsize_stack::deallocate(stack);
  }
};

class Scheduler {
 public:
  enum class State : uint8_t { kReady, kAtBarrier, kAtShuffle, kDone };

  static Scheduler& instance() {
    static thread_local Scheduler scheduler;
    return scheduler;
  }

  ~Scheduler() {
    body_ = nullptr;
    for (Fiber& fiber : fibers_) std::move(fiber.self).resume();
  }

  void run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& body) {
    body_ = &body;
    gridDim.x = config.gridDim.x;
    auto* shared = reinterpret_cast<uint8_t*>(blindfetch_shared_words);
    const size_t bytes = config.dynamicSmemBytes;
    ASAN_POISON_MEMORY_REGION(shared + bytes, kMostSharedBytes - bytes);
    const std::vector<unsigned> threads = in_order(config.blockDim.x);
    for (const unsigned block : in_order(config.gridDim.x)) {
      blockIdx.x = block;
      std::fill_n(shared, bytes, 0xCD);
      run_block(threads);
    }
    ASAN_UNPOISON_MEMORY_REGION(shared, kMostSharedBytes);
  }

  void pause(State state) {
    Thread& thread = threads_[threadIdx.x];
    thread.state = state;
    Fiber& fiber = *thread.fiber;
    fiber.scheduler = std::move(fiber.scheduler).resume();
  }

  // Every lane of a warp offers some words. Calls take(a lane's number -> its words).
  using Offer = std::array<uint32_t, 6>;
  template <class Take>
  void exchange(const Offer& offer, Take take) {
    threads_[threadIdx.x].offered = offer;
    pause(State::kAtShuffle);
    take([&](unsigned lane) -> const Offer& {
      return threads_[(threadIdx.x / kWarp * kWarp) + lane].offered;
    });
    pause(State::kAtShuffle);
  }

  // The asynchronous copies that a thread has not waited for.
  struct Copies {
    struct Copy {
      uint4* to;
      const uint4* from;
      size_t group;
    };

    std::vector<Copy> pending;
    size_t groups = 0;
  };
  Copies& copies() { return threads_[threadIdx.x].copies; }

 private:
  struct Fiber {
    context::fiber self;
    context::fiber scheduler;
  };

  struct Thread {
    State state = State::kReady;
    Fiber* fiber = nullptr;
    Offer offered{};
    Copies copies;
  };

  std::vector<unsigned> in_order(unsigned count) {
    std::vector<unsigned> order(count);
    std::iota(order.begin(), order.end(), 0);
    if (current_order == Order::kReversed) std::ranges::reverse(order);
    if (current_order == Order::kShuffled) std::ranges::shuffle(order, random_);
    return order;
  }

  Fiber* idle_fiber() {
    if (!idle_.empty()) {
      Fiber* fiber = idle_.back();
      idle_.pop_back();
      return fiber;
    }
    Fiber& fiber = fibers_.emplace_back();
    // Stacks of equal size would put every fiber's frames in the same cache sets.
    const size_t skew = 64 * (fibers_.size() % 64);
    fiber.self = context::fiber(std::allocator_arg, FiberStack(),
                                [this, &fiber, skew](context::fiber&& scheduler) {
                                  static_cast<volatile char*>(alloca(skew + 1))[0] = 0;
                                  fiber.scheduler = std::move(scheduler);
                                  while (body_ != nullptr) {
                                    (*body_)();
                                    pause(State::kDone);
                                  }
                                  return std::move(fiber.scheduler);
                                });
    return &fiber;
  }

  void run_block(const std::vector<unsigned>& order) {
    threads_.assign(order.size(), {});
    do {
      for (const unsigned index : order) {
        Thread& thread = threads_[index];
        if (thread.state != State::kReady) continue;
        if (thread.fiber == nullptr) thread.fiber = idle_fiber();
        threadIdx.x = index;
        thread.fiber->self = std::move(thread.fiber->self).resume();
        if (thread.state != State::kDone) continue;
        if (!thread.copies.pending.empty()) misuse("a thread ends before its copies");
        idle_.push_back(thread.fiber);
      }
    } while (release());
  }

  // Wakes the threads that can go on. False once all are done.
  bool release() {
    const auto wake_if_all = [&](size_t first, size_t count, State state) {
      const std::span<Thread> group = std::span(threads_).subspan(first, count);
      if (!std::ranges::all_of(group, [&](const Thread& t) { return t.state == state; })) {
        return false;
      }
      for (Thread& thread : group) thread.state = State::kReady;
      return true;
    };
    if (wake_if_all(0, threads_.size(), State::kDone)) return false;
    bool woken = wake_if_all(0, threads_.size(), State::kAtBarrier);
    for (size_t first = 0; first + kWarp <= threads_.size(); first += kWarp) {
      woken |= wake_if_all(first, kWarp, State::kAtShuffle);
    }
    if (!woken) misuse("some threads of a block never reach a barrier or a shuffle");
    return true;
  }

  const std::function<void()>* body_ = nullptr;
  std::vector<Thread> threads_;
  std::deque<Fiber> fibers_;
  std::vector<Fiber*> idle_;
  std::mt19937 random_{1};  // NOLINT(cert-msc51-cpp): failures must repeat
};

std::mutex allowed_mutex;
std::map<const void*, size_t> allowed_shared_bytes;

}  // namespace

void set_order(Order order) { current_order = order; }

cudaError_t allow_shared_bytes(const void* kernel, int bytes) {
  if (static_cast<size_t>(bytes) > kMostSharedBytes) return cudaErrorInvalidValue;
  const std::scoped_lock lock(allowed_mutex);
  allowed_shared_bytes[kernel] = static_cast<size_t>(bytes);
  return cudaSuccess;
}

// The fragments are those of the PTX manual: a.x and a.z are row g, a.y and a.w row g + 8, and z
// and w go with b.y.
void mma_and_popcount(uint32_t (&counts)[4], uint4 a, uint2 b) {
  Scheduler::instance().exchange({a.x, a.y, a.z, a.w, b.x, b.y}, [&](const auto& offer_of) {
    const unsigned lane = threadIdx.x % kWarp;
    for (unsigned i = 0; i < 4; ++i) {
      for (unsigned part = 0; part < 4; ++part) {
        const auto& row = offer_of((lane / 4 * 4) + part);
        const auto& column = offer_of((4 * ((2 * (lane % 4)) + (i % 2))) + part);
        counts[i] += static_cast<uint32_t>(std::popcount(row[i / 2] & column[4]) +
                                           std::popcount(row[2 + (i / 2)] & column[5]));
      }
    }
  });
}

void start_copy(uint4* to, const uint4* from) {
  Scheduler::Copies& copies = Scheduler::instance().copies();
  *to = {0xCDCDCDCD, 0xCDCDCDCD, 0xCDCDCDCD, 0xCDCDCDCD};
  copies.pending.push_back({to, from, copies.groups});
}

void end_copy_group() { ++Scheduler::instance().copies().groups; }

void wait_for_copy_groups(size_t pending) {
  Scheduler::Copies& copies = Scheduler::instance().copies();
  const auto is_due = [&](const auto& copy) { return copy.group + pending < copies.groups; };
  for (const auto& copy : copies.pending) {
    if (is_due(copy)) *copy.to = *copy.from;
  }
  std::erase_if(copies.pending, is_due);
}

cudaError_t enqueue_kernel(const cudaLaunchConfig_t& config, const void* kernel,
                           std::function<void()> thread) {
  const std::scoped_lock lock(allowed_mutex);
  if (config.gridDim.x == 0 || config.blockDim.x == 0 || config.blockDim.x > 1024 ||
      config.dynamicSmemBytes > std::max(kDefaultSharedBytes, allowed_shared_bytes[kernel])) {
    return cudaErrorInvalidConfiguration;
  }
  enqueue(config.stream,
          [config, thread = std::move(thread)] { Scheduler::instance().run_grid(config, thread); });
  return cudaSuccess;
}

}  // namespace blindfetch::emulation

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): CUDA's names
void __syncthreads() {
  using blindfetch::emulation::Scheduler;
  Scheduler::instance().pause(Scheduler::State::kAtBarrier);
}

uint32_t __shfl_xor_sync(uint32_t mask, uint32_t value, int lanes) {
  using namespace blindfetch::emulation;
  if (mask != ~0U || lanes < 0 || lanes >= 32) misuse("only whole-warp shuffles are emulated");
  Scheduler::instance().exchange({value}, [&](const auto& offer_of) {
    value = offer_of((threadIdx.x % kWarp) ^ static_cast<unsigned>(lanes))[0];
  });
  return value;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
