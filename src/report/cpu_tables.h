// The tables of call stacks, CPU samples and operators. The rules of tables.h hold here too.
#pragma once

#include "report/schema.h"

namespace warpglass::report {

// clang-format off

#define WARPGLASS_STACKS(C) \
  C(id, Id, Row, "Unique in the run") \
  C(parent, Id, Row, "The stack without its innermost location; NULL if it has only one") \
  C(location, Id, Row, "Its innermost location")
WARPGLASS_TABLE(Stacks, 11, "stacks", 0, WARPGLASS_STACKS, "Call stacks, as a tree");

#define WARPGLASS_LOCATIONS(C) \
  C(location, Id, Row, "Unique in the run, with `depth`") \
  C(depth, Int, Row, "0 for the innermost function there, 1 for the one that it was inlined into, and so on") \
  C(kind, Text, Shape, "`native`, `python`, `operator` (a step of a backward pass), `os` (a blocking call) or `profiler`") \
  C(function, Text, Shape, "Demangled name; NULL if there is no symbol") \
  C(file, Text, Shape, "Source file; NULL without debug information") \
  C(line, Int, Row, "Line in it") \
  C(binary, Text, Shape, "The program or library that holds native code") \
  C(address, Int, Row, "Address in it, as `addr2line` takes it")
WARPGLASS_TABLE(Locations, 12, "locations", 0, WARPGLASS_LOCATIONS, "The places in code that stacks pass through");

#define WARPGLASS_CPU_SAMPLES(C) \
  C(start_ns, Time, Row, "Its time") \
  C(process, Process, Shape, "Its process") \
  C(thread, Int, Shape, "The thread, which was running") \
  C(cpu_ns, Int, Row, "The CPU time that it stands for") \
  C(mode, Text, Shape, "`user`, or `kernel` for a system call or page fault at that stack; NULL if not known") \
  C(stack, Id, Row, "Its call stack") \
  C(range, Id, Row, "Innermost range open on its thread") \
  C(range_path, Text, Shape, "Names of all ranges open on its thread, joined by `/`")
WARPGLASS_TABLE(CpuSamples, 70, "cpu_samples", 0, WARPGLASS_CPU_SAMPLES, "Samples of running threads, from `--cpu`");

#define WARPGLASS_GPU_OPERATORS(C) \
  C(start_ns, Time, Row, "Start of its first operation on the GPU") \
  C(end_ns, Time, Row, "End of its last") \
  C(name, Text, Shape, "The operator") \
  C(shapes, Text, Shape, "Types and sizes of its tensor arguments") \
  C(module, Text, Shape, "Innermost module that called it; in a backward pass, the one whose gradient it computes") \
  C(module_class, Text, Shape, "That module's class") \
  C(range, Id, Row, "Its row in `ranges`") \
  C(process, Process, Shape, "Its process") \
  C(device, Device, Shape, "The GPU") \
  C(operations, Int, Shape, "Kernels, copies, memsets and whole graphs") \
  C(busy_ns, Int, Row, "Sum of their durations") \
  C(derived_flop, Int, Shape, "Arithmetic of a matrix product or attention, derived from `shapes` and not measured") \
  C(precision, Text, Shape, "The type of that arithmetic: `fp64`, `fp32`, `tf32`, `fp16`, `bf16`, `fp8` or `int8`") \
  C(correlation, Int, Row, "For an operator that was captured in a graph, the graph launch that this row describes") \
  C(range_path, Text, Shape, "Names of all ranges open at its first launch, then of those at capture, joined by `/`")
WARPGLASS_TABLE(GpuOperators, 71, "gpu_operators", 0, WARPGLASS_GPU_OPERATORS,
                "GPU work by operator, from `--trace torch`. Each operation counts once: for the matrix product or "
                "attention around it, or else for the innermost operator");

// clang-format on

}  // namespace warpglass::report
