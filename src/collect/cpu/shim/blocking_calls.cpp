// Times the calls that can block.
#include <pthread.h>

#include <cerrno>

#include "collect/cpu/shim/shim.h"

namespace warpglass::collect::cpu::shim {
namespace {

// Each of them takes at most six integers or pointers and returns one, all in registers. So one type serves for all.
using Word = long;
using Call = Word(Word, Word, Word, Word, Word, Word);

// On x86-64 there is an older kind of condition variable too, whose users bypass us: see versions.map.
#if defined(__x86_64__)
constexpr const char* kConditionVersion = "GLIBC_2.3.2";
#else
constexpr const char* kConditionVersion = nullptr;
#endif

template <class... Words>
Word timed(Original<Call>& original, Words... words) {
  Call* call = original.get();
  if (call == nullptr) {
    errno = ENOSYS;
    return -1;
  }
  const Hooks* collector = hooks.load(std::memory_order_acquire);
  if (collector == nullptr) return call(words...);
  const int64_t start = collector->call_begins();
  const Word result = call(words...);
  collector->call_ended(original.name(), start);
  return result;
}

constinit Original<Call> original_mutex_lock("pthread_mutex_lock");
constinit Original<Call> original_read_lock("pthread_rwlock_rdlock");
constinit Original<Call> original_write_lock("pthread_rwlock_wrlock");

// Most locks are free, and reading the clock would cost more than taking them. ThreadSanitizer, under which nothing is
// sampled, would count a lock twice if it were tried from here.
template <class Lock>
int timed_if_busy(int (*try_lock)(Lock*), Original<Call>& original, Lock* lock) {
  const int tried = hooks.load(std::memory_order_relaxed) == nullptr && original.is_known() ? EBUSY : try_lock(lock);
  return tried != EBUSY ? tried : static_cast<int>(timed(original, reinterpret_cast<Word>(lock), 0, 0, 0, 0, 0));
}

}  // namespace

// clang-format off
#define WARPGLASS_BLOCKING_CALLS(F, VERSIONED) \
  F(pthread_mutex_timedlock) F(pthread_barrier_wait) \
  VERSIONED(pthread_cond_wait, kConditionVersion) VERSIONED(pthread_cond_timedwait, kConditionVersion) \
  F(pthread_cond_clockwait) F(pthread_join) F(sem_wait) F(sem_timedwait) F(sem_clockwait) F(flock) F(lockf) \
  F(sleep) F(usleep) F(nanosleep) F(clock_nanosleep) F(pause) F(sigsuspend) F(sigwait) F(sigwaitinfo) F(sigtimedwait) \
  F(wait) F(waitpid) F(waitid) F(wait4) \
  F(open) F(open64) F(openat) F(openat64) F(read) F(__read_chk) F(write) F(readv) F(writev) \
  F(pread) F(pread64) F(pwrite) F(pwrite64) F(fread) F(fwrite) F(fflush) F(fsync) F(fdatasync) F(msync) F(ioctl) \
  F(getaddrinfo) F(connect) F(accept) F(accept4) F(recv) F(__recv_chk) F(recvfrom) F(recvmsg) \
  F(send) F(sendto) F(sendmsg) \
  F(poll) F(__poll_chk) F(ppoll) F(select) F(pselect) F(epoll_wait) F(epoll_pwait)

#define WARPGLASS_DEFINE_VERSIONED(name, version) \
  namespace { constinit Original<Call> original_for_##name(#name, version); } \
  Word timed_##name(Word a, Word b, Word c, Word d, Word e, Word f) WARPGLASS_REPLACES(name); \
  Word timed_##name(Word a, Word b, Word c, Word d, Word e, Word f) { \
    return timed(original_for_##name, a, b, c, d, e, f); \
  }
#define WARPGLASS_DEFINE(name) WARPGLASS_DEFINE_VERSIONED(name, nullptr)
#define WARPGLASS_LOOK_UP(name, ...) original_for_##name.get();
// clang-format on

WARPGLASS_BLOCKING_CALLS(WARPGLASS_DEFINE, WARPGLASS_DEFINE_VERSIONED)

int lock_mutex(pthread_mutex_t* mutex) WARPGLASS_REPLACES(pthread_mutex_lock);
int lock_to_read(pthread_rwlock_t* lock) WARPGLASS_REPLACES(pthread_rwlock_rdlock);
int lock_to_write(pthread_rwlock_t* lock) WARPGLASS_REPLACES(pthread_rwlock_wrlock);

int lock_mutex(pthread_mutex_t* mutex) { return timed_if_busy(pthread_mutex_trylock, original_mutex_lock, mutex); }
int lock_to_read(pthread_rwlock_t* lock) { return timed_if_busy(pthread_rwlock_tryrdlock, original_read_lock, lock); }
int lock_to_write(pthread_rwlock_t* lock) { return timed_if_busy(pthread_rwlock_trywrlock, original_write_lock, lock); }

void prepare_blocking_calls() {
  original_mutex_lock.get();
  original_read_lock.get();
  original_write_lock.get();
  WARPGLASS_BLOCKING_CALLS(WARPGLASS_LOOK_UP, WARPGLASS_LOOK_UP)
}

}  // namespace warpglass::collect::cpu::shim
