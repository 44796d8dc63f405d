// The part of OpenMP's tool interface that is used, as the 5.x specifications fix it. GCC has no header for it.
#pragma once

#include <cstdint>

namespace warpglass::collect::regions::ompt {

// The runtime keeps one for the tool with each parallel region and task. It begins as 0.
union Data {
  uint64_t value;
  void* pointer;
};

using Function = void (*)();
using Lookup = Function (*)(const char* name);

struct Tool {
  int (*initialize)(Lookup lookup, int first_device, Data* data);
  void (*finalize)(Data* data);
  Data data;
};

enum class Callback : int {
  kParallelBegin = 3,
  kParallelEnd = 4,
  kTaskCreate = 5,
  kTaskSchedule = 6,
  kImplicitTask = 7,
  kWait = 16,
  kWork = 20,
};
using SetCallback = int (*)(Callback, Function);
constexpr int kSetNever = 1;  // what that returns for an optional callback that the runtime lacks; less is an error

enum class Endpoint : int { kBegin = 1, kEnd = 2, kBoth = 3 };

enum class Wait : int {
  kImplicitBarrier = 2,
  kTaskwait = 5,
  kTaskgroup = 6,
  kReduction = 7,
  kWorkshareBarrier = 8,
  kParallelBarrier = 9,
  kTeamsBarrier = 10,
};

enum class Work : int {
  kSections = 2,
  kSingleExecutor = 3,
  kSingleOther = 4,
  kWorkshare = 5,
  kTaskloop = 7,
  kScope = 8
};

enum class TaskStatus : int { kComplete = 1, kYield = 2, kCancel = 3, kDetach = 4, kSwitch = 7 };

constexpr int kInitialTask = 1;
constexpr int kExplicitTask = 4;

}  // namespace warpglass::collect::regions::ompt
