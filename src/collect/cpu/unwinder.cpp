#include "collect/cpu/unwinder.h"

namespace warpglass::collect::cpu {
namespace {

// For code that a compiler made at run time, and assembly without unwinding tables.
constexpr FrameRule kByFramePointer{
    {16, Place::kFramePointer}, {8, Place::kFramePointer}, {0, Place::kFramePointer}, false, false};

uintptr_t without_signature(uintptr_t return_address) {
#if defined(__aarch64__)
  return return_address & ((uintptr_t{1} << 48) - 1);
#else
  return return_address;
#endif
}

// False at the end of the stack.
bool step_to_caller(const FrameRule& rule, Registers& registers, Memory& memory) {
  uintptr_t base = 0;
  const auto address_of = [&](Place place) {
    if (place.from == Place::kFrameBase) return base + place.offset;
    return (place.from == Place::kStackPointer ? registers.stack_pointer : registers.frame_pointer) + place.offset;
  };
  const auto restored = [&](Place place, uintptr_t unchanged) {
    if (place.from == Place::kUnchanged) return unchanged;
    return place.from == Place::kLost ? 0 : memory.word(address_of(place));
  };
  if (rule.base.from == Place::kLost) return false;
  base = rule.base_is_stored ? memory.word(address_of(rule.base)) : address_of(rule.base);
  if (base < registers.stack_pointer && !rule.is_signal_frame) return false;
  const uintptr_t caller = without_signature(restored(rule.return_address, registers.link));
  registers = {rule.is_signal_frame ? caller : caller - 1, base, restored(rule.frame_pointer, registers.frame_pointer)};
  return caller != 0;
}

}  // namespace

Registers Registers::interrupted(const ucontext_t& context) {
  const mcontext_t& machine = context.uc_mcontext;
#if defined(__x86_64__)
  const auto value = [&](int name) { return static_cast<uintptr_t>(machine.gregs[name]); };
  return {value(REG_RIP), value(REG_RSP), value(REG_RBP), 0};
#elif defined(__aarch64__)
  return {machine.pc, machine.sp, machine.regs[29], machine.regs[30]};
#endif
}

Registers Registers::here() {
  return {reinterpret_cast<uintptr_t>(__builtin_return_address(0)) - 1,
          reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()),
          peek(reinterpret_cast<uintptr_t>(__builtin_frame_address(0))), 0};
}

const Unwinder::Known& Unwinder::look_up(uintptr_t instruction, Definitions& definitions) {
  std::array<Known, 2>& pair = known_[(instruction * 0x9e37'79b9'7f4a'7c15 >> 40) % known_.size()];
  for (const Known& known : pair) {
    if (known.instruction == instruction) return known;
  }
  Known found{instruction, {}, kByFramePointer};
  if (const Binary* binary = binaries_.find(instruction, definitions)) {
    found.frame = {binary->key, instruction - binary->bias};
    found.rule = find_frame_rule(binary->frame_index, instruction).value_or(kByFramePointer);
  }
  if (binaries_.take_unloaded()) known_.fill({});
  pair = {found, pair[0]};
  return pair[0];
}

size_t Unwinder::unwind(Registers registers, AddressRange stack, AddressRange stop, std::span<spool::RawFrame> frames,
                        Definitions& definitions) {
  Memory memory = stack.holds(registers.stack_pointer) ? Memory(registers.stack_pointer, stack.end) : Memory();
  size_t count = 0;
  while (count < frames.size() && registers.instruction != 0 && !stop.holds(registers.instruction)) {
    const Known& known = look_up(registers.instruction, definitions);
    frames[count++] = known.frame;
    if (!step_to_caller(known.rule, registers, memory)) break;
  }
  return count;
}

}  // namespace warpglass::collect::cpu
