// What an instruction does, as far as the checks care.
#pragma once

#include "check/kinds.h"
#include "check/ptx/module.h"

namespace warpglass::check::ptx {

struct Access {
  enum class Action : uint8_t { kRead, kWrite, kAtomic };
  Action action = Action::kRead;
  Space space = Space::kGeneric;
  std::string_view base;               // a register or a variable; empty for a constant address
  const Variable* variable = nullptr;  // what `base` names
  int64_t offset = 0;
  uint32_t bytes = 0;
  uint32_t element_bytes = 0;
  std::vector<std::string_view> values;  // loaded or stored, one for each element; none for a copy
  std::string_view limit;                // for cp.async's source: the bytes really read, or a predicate for none
  bool is_volatile = false;
  bool is_ordered = false;  // atomic, or a load or store with the memory model's scope
};

struct Effects {
  enum class Flow : uint8_t {
    kStraight,  // it may be copied into a branch that only some lanes take
    kTogether,  // it may not
    kOrder,     // nor that, and it may order memory between threads
    kBarrier,   // of the whole block
    kWarp,      // a primitive whose last operand is a mask of lanes
    kCall,
    kBranch,
    kEnd,
  };
  Flow flow = Flow::kStraight;
  std::vector<Access> accesses;
  // The tools that cannot follow it. Its `accesses` are for the others.
  ToolSet unfollowed = 0;
  bool may_write_shared_unseen = false;
};

Effects effects_of(const Module& module, const Function& function, const Statement& statement);

// The registers that an instruction writes.
std::vector<std::string_view> results_of(const Statement& statement);

// The function that a call names, or the register that holds its address.
std::string_view callee_of(const Statement& statement);

}  // namespace warpglass::check::ptx
