#include "collect/cpu/thread_state.h"

#include <pthread.h>

namespace warpglass::collect::cpu {
namespace {

// With no limit on its size, the main thread's stack is said to reach down to other memory.
constexpr size_t kMostStackTrusted = size_t{64} << 20;

// The C library clears a thread's value before it calls the destructor, so a late signal finds none.
const pthread_key_t key = [] {
  pthread_key_t created{};
  pthread_key_create(&created, [](void* state) { delete static_cast<ThreadState*>(state); });
  return created;
}();

AddressRange own_stack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* start = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &start, &size);
  pthread_attr_destroy(&attributes);
  const uintptr_t end = reinterpret_cast<uintptr_t>(start) + size;
  return {end - std::min(size, kMostStackTrusted), end};
}

}  // namespace

ThreadState* existing_thread_state() { return static_cast<ThreadState*>(pthread_getspecific(key)); }

ThreadState& thread_state() {
  if (ThreadState* state = existing_thread_state()) return *state;
  auto* state = new ThreadState{own_stack()};
  pthread_setspecific(key, state);
  return *state;
}

}  // namespace warpglass::collect::cpu
