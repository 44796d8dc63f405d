#include "collect/cpu/launch_stacks.h"

#include "collect/cpu/stack_reader.h"
#include "collect/guard.h"
#include "collect/settings.h"
#include "collect/torch/operators.h"

namespace warpglass::collect::cpu {

void on_cuda_start() {
  if (!settings().has(spool::kLaunchStacks) && !settings().has(spool::kTraceTorch)) return;
  find_python();
  torch::follow_operators();
}

uint64_t launch_stack() {
  uint64_t key = 0;
  if (!settings().has(spool::kLaunchStacks)) return key;
  guarded([&] {
    const ThreadState& thread = thread_state();
    StackReader reader;
    if (!reader) return;
    reader.add_stack(Registers::here(), thread, PythonFrames(Memory::trusted()));
    key = reader.definitions().define_stack(thread.backdrop.stack, reader.frames());
  });
  return key;
}

}  // namespace warpglass::collect::cpu
