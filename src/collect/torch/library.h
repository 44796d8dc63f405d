// PyTorch's observer interface, reached without its headers: one build must serve every version, and the program is not
// rebuilt. What is inline there is read from its objects' memory, at offsets found by looking at objects made here.
#pragma once

#include <cstdint>
#include <optional>

#include "base/shared_library.h"
#include "collect/cpu/definitions.h"

namespace warpglass::collect::torch {

// An at::RecordFunction: one run of an operator.
struct Call;

// A step of the forward pass, by which the backward pass refers to it.
struct Step {
  uint64_t thread;
  int64_t number;  // negative if it has no gradient
};

using OperatorText = cpu::Text<1024>;

class Library {
 public:
  // Nothing if this is no version that can be followed.
  static std::optional<Library> examine(const SharedLibrary& libtorch);
  // False if tensors cannot be read.
  bool examine_tensors(const SharedLibrary& libtorch);

  // On the thread that runs the operator.
  struct Observer {
    void (*operator_begins)(const Call&);
    void (*backward_step_begins)(const Call&);
    void (*ends)(const Call&);
  };
  // For the rest of the process's life, and only once.
  void observe(const Observer& observer) const;

  const char* name(const Call& call) const { return name_(&call); }
  Step own_step(const Call& call) const;
  Step forward_step(const Call& call) const;
  // As spool::OperatorBegin has them.
  void add_arguments(const Call& call, OperatorText& text) const;

 private:
  struct Callback;

  void (*add_callback_)(Callback) = nullptr;
  const char* (*name_)(const Call*) = nullptr;
  uint64_t (*current_thread_)() = nullptr;
  // In a Call.
  size_t step_offset_ = 0;
  size_t forward_thread_offset_ = 0;
  // In a tensor; 0 if they are not read.
  size_t sizes_offset_ = 0;
};

}  // namespace warpglass::collect::torch
