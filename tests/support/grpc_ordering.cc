// The system's gRPC is built without ThreadSanitizer, which so misses the order that it gives to
// events. These wrappers state it: an operation starts before it completes, and locks are locks.
#include <absl/synchronization/mutex.h>
#include <dlfcn.h>
#include <grpc/grpc.h>
#include <grpc/slice.h>
#include <grpc/support/sync.h>

#ifdef __has_feature
#if __has_feature(thread_sanitizer)
#include <sanitizer/tsan_interface.h>

namespace {

char operations;  // one for all calls, as ThreadSanitizer has for all sockets

// The function that its caller stands in for.
template <class Function>
[[gnu::noinline]] Function* wrapped() {
  Dl_info caller{};
  dladdr(__builtin_return_address(0), &caller);
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, caller.dli_sname));
}

}  // namespace

#define EXPORTED __attribute__((visibility("default")))

// Within gRPC and libstdc++, it would see the accesses and none of the atomics that order them.
extern "C" EXPORTED const char* __tsan_default_options() {
  return "ignore_noninstrumented_modules=1";
}

EXPORTED grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops, size_t count,
                                               void* tag, void* reserved) {
  static const auto real = wrapped<decltype(grpc_call_start_batch)>();
  __tsan_release(&operations);
  return real(call, ops, count, tag, reserved);
}

EXPORTED grpc_event grpc_completion_queue_next(grpc_completion_queue* queue, gpr_timespec deadline,
                                               void* reserved) {
  static const auto real = wrapped<decltype(grpc_completion_queue_next)>();
  __tsan_release(&operations);
  const grpc_event event = real(queue, deadline, reserved);
  __tsan_acquire(&operations);
  return event;
}

// A slice is made before any thread destroys it.
EXPORTED grpc_slice grpc_slice_new_with_user_data(void* bytes, size_t size, void (*destroy)(void*),
                                                  void* owner) {
  static const auto real = wrapped<decltype(grpc_slice_new_with_user_data)>();
  struct Owner {
    void (*destroy)(void*);
    void* owner;
  };
  auto* noted = new Owner{destroy, owner};
  __tsan_release(noted);
  const auto destroy_noted = [](void* held) {
    __tsan_acquire(held);
    const Owner last = *static_cast<Owner*>(held);
    delete static_cast<Owner*>(held);
    last.destroy(last.owner);
  };
  return real(bytes, size, destroy_noted, noted);
}

// A gpr_mu is one of these too.
EXPORTED void absl::Mutex::Lock() {
  static const auto real = wrapped<void(Mutex*)>();
  real(this);
  __tsan_acquire(this);
}

EXPORTED void absl::Mutex::Unlock() {
  static const auto real = wrapped<void(Mutex*)>();
  __tsan_release(this);
  real(this);
}

EXPORTED int gpr_cv_wait(gpr_cv* condition, gpr_mu* mutex, gpr_timespec deadline) {
  static const auto real = wrapped<decltype(gpr_cv_wait)>();
  __tsan_release(mutex);
  const int timed_out = real(condition, mutex, deadline);
  __tsan_acquire(mutex);
  return timed_out;
}
#endif
#endif
