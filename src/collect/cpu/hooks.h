// What the preloaded shim calls in the collector.
#pragma once

#include <csignal>
#include <cstdint>

namespace warpglass::collect::cpu {

// Few programs use it, and by default it is ignored: so one that outlasts our handler, as across exec, does no harm.
constexpr int kSampleSignal = SIGURG;

struct Hooks {
  // On a new thread, before the function that it was started for.
  void (*thread_started)(void* (*function)(void*));
  // False if the signal is not ours.
  bool (*take_sample)(const siginfo_t* signal, void* context);
  // The first returns the time, for the second. Both leave errno alone, and are safe in a signal handler.
  int64_t (*call_begins)();
  void (*call_ended)(const char* name, int64_t start);
};

// The collector exports a function of this name and type. It returns null if the process is not to be sampled.
constexpr const char* kStartSamplingSymbol = "InitializeSampling";
using StartSampling = const Hooks*();

}  // namespace warpglass::collect::cpu
