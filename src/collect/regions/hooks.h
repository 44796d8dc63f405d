// What the shim of --trace functions calls in the collector.
#pragma once

namespace warpglass::collect::regions {

struct Thread;

// None of these changes errno or throws.
struct Hooks {
  // The calling thread's state. It is the same for the thread's life, and after a fork.
  Thread* (*thread)();
  void (*function_entered)(void* function, Thread* thread);
  void (*function_left)(void* function, Thread* thread);
};

// The collector exports a function of this name and type. It attaches to `record`, or returns null.
constexpr const char* kStartFunctionsSymbol = "InitializeFunctions";
using StartFunctions = const Hooks*();

}  // namespace warpglass::collect::regions
