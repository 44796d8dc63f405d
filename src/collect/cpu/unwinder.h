// Walks the calling thread's native stack. Safe in a signal handler.
#pragma once

#include <ucontext.h>

#include <array>

#include "collect/cpu/binaries.h"
#include "collect/cpu/frame_rules.h"
#include "collect/cpu/memory.h"

namespace warpglass::collect::cpu {

struct AddressRange {
  uintptr_t start = 0;
  uintptr_t end = 0;

  bool holds(uintptr_t address) const { return address >= start && address < end; }
};

struct Registers {
  static Registers interrupted(const ucontext_t& context);
  // As they are in the function that calls this, which must not return while they are in use.
  [[gnu::noinline]] static Registers here();

  uintptr_t instruction;  // the one that was interrupted, or within a call
  uintptr_t stack_pointer;
  uintptr_t frame_pointer;
  uintptr_t link;  // the return address, where a register holds it
};

// Zeroed memory is a valid one.
class Unwinder {
 public:
  // Fills `frames`, innermost first, up to a function at `stop`. Returns how many there are.
  size_t unwind(Registers registers, AddressRange stack, AddressRange stop, std::span<spool::RawFrame> frames,
                Definitions& definitions);

 private:
  // Programs come by the same few thousand instructions again and again.
  struct Known {
    uintptr_t instruction;
    spool::RawFrame frame;
    FrameRule rule;
  };

  const Known& look_up(uintptr_t instruction, Definitions& definitions);

  Binaries binaries_;
  std::array<std::array<Known, 2>, 4096> known_;  // the later of each pair first
};

}  // namespace warpglass::collect::cpu
