// Reads the calling thread's Python frames straight from CPython's memory. Only that thread changes them, so this needs
// no GIL, which a thread that launches a kernel has usually given up. Safe in a signal handler.
#pragma once

#include "collect/cpu/unwinder.h"

namespace warpglass::collect::cpu {

// Where one version of CPython keeps things. Only the 64-bit builds with a GIL are known.
struct PythonLayout;

// Looks for an interpreter in the process, unless one has been found. Not for a signal handler.
void find_python();
// The same, but for a version that cannot be read it returns that and tells nobody.
std::string_view look_for_python();

// The function that runs bytecode. Empty without Python.
AddressRange python_evaluator();

// A position in the calling thread's frames, from the innermost outwards.
class PythonFrames {
 public:
  // A signal may have come while a frame was half made: `memory` must then trust nothing.
  explicit PythonFrames(Memory memory);

  bool done() const { return frame_ == 0; }
  void next();

  uintptr_t address() const { return frame_; }
  // Differs between any two places in Python code.
  uintptr_t instruction() const { return code_ + bytecode_offset(); }
  spool::RawFrame define(Definitions& definitions);

  void add_function(Definitions::CodeText& text);
  void add_file(Definitions::CodeText& text);
  int line() const;  // not for a signal handler

  bool function_is(std::string_view name, std::string_view end_of_file);
  uintptr_t first_argument() const;

 private:
  void settle();
  uint64_t bytecode_offset() const;
  // Empty unless it is a string of ASCII.
  std::string_view ascii(uintptr_t string);
  void add_string(uintptr_t string, Definitions::CodeText& text);

  const PythonLayout* layout_;
  Memory memory_;
  uintptr_t frame_ = 0;
  uintptr_t code_ = 0;
};

}  // namespace warpglass::collect::cpu
