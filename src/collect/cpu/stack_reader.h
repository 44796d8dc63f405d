// Takes the calling thread's call stack. Safe in a signal handler: it neither allocates, locks nor waits for a thread.
#pragma once

#include <span>

#include "collect/cpu/python.h"
#include "collect/cpu/thread_state.h"

namespace warpglass::collect::cpu {

// For as long as it lives it has one of a pool of workspaces to itself, with a lane and all caches. So nothing in them
// is shared, and a thousand threads cost no more memory than those that take a stack at the same moment.
class StackReader {
 public:
  StackReader();
  StackReader(const StackReader&) = delete;
  StackReader& operator=(const StackReader&) = delete;
  ~StackReader();

  // False, with the loss counted, if no workspace was free. Nothing else may be called then.
  explicit operator bool() const { return workspace_ != nullptr; }

  // Frames are added from the innermost outwards.
  void add_label(spool::CodeKind kind, std::string_view label);
  void add(const spool::RawFrame& frame);
  // The native frames inside the innermost Python frame, and then Python's.
  void add_stack(const Registers& registers, const ThreadState& thread, PythonFrames python);

  std::span<const spool::RawFrame> frames() const;
  Definitions& definitions();

 private:
  struct Workspace;
  friend void forget_workspaces();

  Workspace* workspace_ = nullptr;
  size_t slot_ = 0;
  size_t count_ = 0;
};

// In a forked child, whose workspaces write to its parent's spool.
void forget_workspaces();

}  // namespace warpglass::collect::cpu
