// What a checked run found, and what it covered.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "check/kinds.h"

namespace warpglass::check {

// A line of GPU or host code. What is unknown is empty or 0.
struct Place {
  std::string function;  // demangled
  std::string file;
  int64_t line = 0;
  std::string binary;  // for host code
};
using Stack = std::vector<Place>;  // innermost first, without CUDA's frames and ours

using Index = std::array<uint32_t, 3>;

// One thread's use of memory, of a barrier or of a warp primitive.
struct Use {
  Place place;
  std::string action;  // "read", "write" or "atomic"; or the instruction, such as "shfl.sync"
  std::optional<Index> thread;
};

// The memory that an access belongs to, or is nearest to.
struct Object {
  std::string name;  // of a variable; empty for an allocation
  uint64_t address = 0;
  uint64_t bytes = 0;
  Stack allocated;
  Stack freed;
};

// The first occurrence of a fault, and how often it happened.
struct Finding {
  Kind kind{};
  uint64_t count = 1;
  std::string detail;  // what only this kind has, as a clause: the call and its error, or the masks
  int64_t pid = 0;

  std::string kernel;             // demangled; empty for a fault of the host's
  std::optional<int64_t> launch;  // counts the launches of the process from 1
  Stack stack;                    // of that launch, or of the faulty call

  std::optional<Use> use;    // known only in kernels that were checked precisely
  std::optional<Use> other;  // the earlier access of a race, or the barrier where other threads waited
  std::optional<Index> block;

  std::string space;  // "global", "shared", "local" or "const"
  std::optional<uint64_t> address;
  uint64_t bytes = 0;  // of the access or the copy
  std::optional<Object> object;
};

enum class Level : uint8_t { kPrecise, kGuards, kUnchecked };

// Instructions of one kind, at one line, that the checks do not follow.
struct Unfollowed {
  std::string instruction;
  Place place;
};

// A kernel that was launched.
struct Coverage {
  std::string kernel;
  Level level = Level::kUnchecked;
  std::string reason;  // why it was not checked precisely, and what to do
  uint64_t launches = 0;
  std::vector<Unfollowed> unfollowed;
};

struct Results {
  std::vector<std::string> command;
  ToolSet tools = 0;
  std::optional<int> exit_code;
  std::optional<int> signal;
  int64_t wall_ns = 0;
  int64_t cuda_processes = 0;     // 0 if nothing that we saw used CUDA
  std::vector<Finding> findings;  // in the order found; the same place can come more than once
  std::vector<Coverage> kernels;  // the same kernel can come once for each process
  std::vector<std::string> gaps;  // sentences on whatever else went unchecked or was lost
};

}  // namespace warpglass::check
