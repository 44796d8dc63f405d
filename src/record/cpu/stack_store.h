#pragma once

#include <map>
#include <tuple>
#include <unordered_map>

#include "record/cpu/stack_writer.h"
#include "record/output/router.h"

namespace warpglass::record {

// What the processes of a run share, so that a stack that all ranks have is written once.
class RunStacks {
 public:
  RunStacks(Router& router, int64_t& last_id) : router_(router), last_id_(last_id) {}

  Router& router() { return router_; }
  // It lasts as long as the run. Null if there are too many.
  const Code* intern(const spool::CodeDefined& defined, std::string_view text);
  StackWriter& writer(Recording& recording);

 private:
  Router& router_;
  int64_t& last_id_;
  Binaries binaries_;
  std::map<std::tuple<spool::CodeKind, int32_t, const Binary*, std::string>, Code> codes_;
  size_t code_bytes_ = 0;
  std::map<std::string, StackWriter, std::less<>> writers_;  // by the report's id
};

// One process's code and stacks, by the keys that it gave them.
class StackStore {
 public:
  StackStore(RunStacks& run, int64_t process) : run_(run), process_(process) {}

  void define(const spool::CodeDefined& code, std::string_view text);
  void define(const spool::StackDefined& stack, std::string_view frames);

  // Null if it is not known.
  const Code* code(uint64_t key) const;

  // These give a stack's id in that report, or kNull, and write it there if it is new.
  int64_t id_in(Recording& recording, uint64_t key) { return key == 0 ? report::kNull : id_of_key(recording, key); }
  int64_t id_in(Recording& recording, const Stack& stack) { return run_.writer(recording).write(stack); }

  // `frames` are as in an event. Those that only took the stack are left out, and any others of the profiler become
  // one, which ends it.
  enum class Of : uint8_t { kCall, kSample, kWait };
  Stack assemble(uint64_t outer, std::string_view frames, Of of) const;

 private:
  struct Known {
    Stack stack;
    std::string recording;  // the last that it was written to
    int64_t id = report::kNull;
  };

  int64_t id_of_key(Recording& recording, uint64_t key);
  void note_limit();

  RunStacks& run_;
  const int64_t process_;
  std::unordered_map<uint64_t, const Code*> codes_;
  std::unordered_map<uint64_t, Known> stacks_;
  size_t frames_kept_ = 0;
};

}  // namespace warpglass::record
