// Functions built with -finstrument-functions: which to record, and which are too small to be worth it.
#include <regex.h>
#include <sys/mman.h>

#include <cstdlib>
#include <optional>
#include <utility>

#include "collect/attachment.h"
#include "collect/guard.h"
#include "collect/regions/hooks.h"
#include "collect/regions/loaded_code.h"
#include "collect/regions/regions.h"

namespace warpglass::collect::regions {
namespace {

constexpr uint32_t kNotRecorded = 0;

class Pattern {
 public:
  explicit Pattern(const char* variable) {
    const char* text = std::getenv(variable);
    given_ = text != nullptr && *text != '\0' && regcomp(&compiled_, text, REG_EXTENDED | REG_NOSUB) == 0;
  }
  bool given() const { return given_; }
  bool matches(const std::string& name) const {
    return given_ && regexec(&compiled_, name.c_str(), 0, nullptr, 0) == 0;
  }

 private:
  regex_t compiled_{};
  bool given_;
};

int64_t number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text == nullptr ? 0 : std::strtoll(text, nullptr, 10);
}

struct Rules {
  Pattern only{spool::kFunctionsVariable};
  Pattern excluded{spool::kExcludedFunctionsVariable};
  int64_t mute_below_ns = number_in(spool::kMuteVariable);
};

// What all threads know of a function.
struct Function {
  std::atomic<const void*> address;
  std::atomic<uint32_t> site;  // or kNotRecorded
};

// Read without a lock. Its pages are touched only as it fills.
constexpr int kTableBits = 18;
constexpr size_t kMostFunctions = size_t{3} << (kTableBits - 2);
std::array<Function, size_t{1} << kTableBits> functions;
size_t function_count = 0;

size_t hash_of(const void* address, int bits) {
  return reinterpret_cast<uintptr_t>(address) * 0x9e37'79b9'7f4a'7c15 >> (64 - bits);
}

// Its own, or the empty one where it would go.
Function& slot_of(const void* address) {
  for (size_t i = hash_of(address, kTableBits);; i = (i + 1) % functions.size()) {
    const void* held = functions[i].address.load(std::memory_order_acquire);
    if (held == address || held == nullptr) return functions[i];
  }
}

// Null if there are too many.
[[gnu::noinline]] Function* introduce(const void* address) {
  Function* added = nullptr;
  guarded([&] {
    const int64_t start = spool::now();
    const SignalsBlocked blocked;
    const std::string name = function_name(address);
    const Rules& rules = immortal<Rules>();
    const bool wanted = (!rules.only.given() || rules.only.matches(name)) && !rules.excluded.matches(name);
    const uint32_t site = wanted ? define_site({.paradigm = Paradigm::kFunction, .name = name, .code = address}) : 0;
    const std::lock_guard lock(state_mutex());
    Function& function = slot_of(address);
    if (function.address == nullptr) {
      if (function_count == kMostFunctions) return;
      ++function_count;
      function.site = site;
      function.address = address;
    }
    added = &function;
    constexpr int64_t kWorthTellingNs = 100'000;
    if (spool::now() - start > kWorthTellingNs) report_delay(spool::Cause::kSetup, start);
  });
  return added;
}

}  // namespace

// One thread's open calls, and how long its latest ones took. Zeroed memory is a valid one.
class CallCounts {
 public:
  struct Open {
    const void* address;
    Function* function;
    int64_t start;
    uint64_t muted_inside;  // calls of itself that began after it was muted
  };
  std::array<Open, spool::kMaxRangeDepth> open;
  // The program may have an instrumented malloc, which we call.
  bool introducing;

  void count(Function& function, int64_t ns) {
    Tally& tally = tallies_[function.site.load(std::memory_order_relaxed) % tallies_.size()];
    if (tally.function != &function) tally = {&function, 0, 0};
    tally.ns += ns;
    if (++tally.calls == spool::kCallsBeforeMuting) [[unlikely]]
      judge(function, std::exchange(tally, {}).ns);
  }

 private:
  struct Tally {
    const Function* function;
    int64_t ns;
    int64_t calls;
  };

  static void judge(Function& function, int64_t total_ns) {
    if (total_ns / spool::kCallsBeforeMuting >= immortal<Rules>().mute_below_ns) return;
    if (const uint32_t site = function.site.exchange(kNotRecorded); site != kNotRecorded) emit(spool::Muted{site});
  }

  std::array<Tally, 4096> tallies_;
};

namespace {

uint32_t& depth_of(Thread& thread) { return thread.depths[static_cast<size_t>(Paradigm::kFunction)]; }

[[gnu::noinline]] bool begin_counting(Thread& thread) {
  const Unobserved unobserved;
  void* memory = mmap(nullptr, sizeof(CallCounts), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return false;
  thread.calls = static_cast<CallCounts*>(memory);
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    pthread_key_create(&created, [](void* ending) {
      depth_of(*static_cast<Thread*>(ending)) = 0;
      munmap(std::exchange(static_cast<Thread*>(ending)->calls, nullptr), sizeof(CallCounts));
    });
    return created;
  }();
  pthread_setspecific(key, &thread);
  return true;
}

// Null if it has not been seen, or is not recorded.
Function* recorded(const void* address) {
  Function& function = slot_of(address);
  const bool known = function.address.load(std::memory_order_acquire) == address;
  return known && function.site.load(std::memory_order_relaxed) != kNotRecorded ? &function : nullptr;
}

// The calls above it were left by longjmp, and end with it.
[[gnu::noinline]] bool skip_abandoned_calls(Thread& thread, const void* address) {
  uint32_t depth = depth_of(thread);
  while (depth > 0 && thread.calls->open[depth - 1].address != address) --depth;
  if (depth > 0) depth_of(thread) = depth;
  return depth > 0;
}

void function_entered(void* address, Thread* thread) {
  if (thread->calls == nullptr && !begin_counting(*thread)) [[unlikely]]
    return;
  CallCounts& calls = *thread->calls;
  if (calls.introducing) [[unlikely]]
    return;
  Function* function = &slot_of(address);
  if (function->address.load(std::memory_order_acquire) != address) [[unlikely]] {
    calls.introducing = true;
    function = introduce(address);
    calls.introducing = false;
    if (function == nullptr) return;
  }
  const uint32_t site = function->site.load(std::memory_order_relaxed);
  const uint32_t depth = depth_of(*thread);
  if (site == kNotRecorded) {
    if (depth - 1 < calls.open.size() && calls.open[depth - 1].address == address) ++calls.open[depth - 1].muted_inside;
    return;
  }
  const int64_t start = enter(*thread, Paradigm::kFunction, site);
  if (depth < calls.open.size()) calls.open[depth] = {address, function, start, 0};
}

void function_left(void* address, Thread* thread) {
  CallCounts* calls = thread->calls;
  const uint32_t& depth = depth_of(*thread);
  if (depth == 0 || calls == nullptr || calls->introducing) return;
  if (depth > calls->open.size()) [[unlikely]] {
    if (recorded(address) != nullptr) leave(*thread, Paradigm::kFunction);
    return;
  }
  if (calls->open[depth - 1].address != address &&
      (recorded(address) == nullptr || !skip_abandoned_calls(*thread, address)))
    return;
  const CallCounts::Open call = calls->open[depth - 1];
  if (call.muted_inside != 0) [[unlikely]] {
    --calls->open[depth - 1].muted_inside;
    return;
  }
  const int64_t end = leave(*thread, Paradigm::kFunction);
  if (call.start != 0 && end != 0) calls->count(*call.function, end - call.start);
}

constexpr Hooks kHooks{[] { return &this_thread_state(); }, function_entered, function_left};

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] const Hooks* InitializeFunctions() {
  return attached_spool() == nullptr ? nullptr : &kHooks;
}

}  // namespace warpglass::collect::regions
