// What code built with ThreadSanitizer calls, for programs that lack it, such as Python. Where a program has it, its
// own functions come first. So one collector serves both.
#include <stdint.h>
#include <string.h>

// NOLINTBEGIN: the compiler chooses the names
#define NOTHING(name) \
  void __tsan_##name(void) {}
#define ACCESSES(bytes) \
  NOTHING(read##bytes) NOTHING(write##bytes) NOTHING(unaligned_read##bytes) NOTHING(unaligned_write##bytes)
#define CHANGE(bits, T, name, builtin) \
  T __tsan_atomic##bits##_##name(T* at, T value) { return builtin(at, value, __ATOMIC_SEQ_CST); }
#define ATOMICS(bits, T)                                                                        \
  T __tsan_atomic##bits##_load(T* at) { return __atomic_load_n(at, __ATOMIC_SEQ_CST); }         \
  void __tsan_atomic##bits##_store(T* at, T to) { __atomic_store_n(at, to, __ATOMIC_SEQ_CST); } \
  T __tsan_atomic##bits##_compare_exchange_val(T* at, T from, T to) {                           \
    return __sync_val_compare_and_swap(at, from, to);                                           \
  }                                                                                             \
  CHANGE(bits, T, exchange, __atomic_exchange_n)                                                \
  CHANGE(bits, T, fetch_add, __atomic_fetch_add)                                                \
  CHANGE(bits, T, fetch_sub, __atomic_fetch_sub)                                                \
  CHANGE(bits, T, fetch_and, __atomic_fetch_and)                                                \
  CHANGE(bits, T, fetch_or, __atomic_fetch_or)                                                  \
  CHANGE(bits, T, fetch_xor, __atomic_fetch_xor)

// clang-format off
NOTHING(init) NOTHING(func_entry) NOTHING(func_exit) NOTHING(vptr_read) NOTHING(vptr_update)
NOTHING(atomic_signal_fence)
ACCESSES(1) ACCESSES(2) ACCESSES(4) ACCESSES(8) ACCESSES(16)
ATOMICS(8, uint8_t) ATOMICS(16, uint16_t) ATOMICS(32, uint32_t) ATOMICS(64, uint64_t)

void __tsan_atomic_thread_fence(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void* __tsan_memcpy(void* to, const void* from, size_t size) { return memcpy(to, from, size); }
void* __tsan_memmove(void* to, const void* from, size_t size) { return memmove(to, from, size); }
void* __tsan_memset(void* to, int value, size_t size) { return memset(to, value, size); }
// NOLINTEND
