// The tables that tie GPU time to source code. The rules of tables.h hold here too.
#pragma once

#include "report/schema.h"

namespace warpglass::report {

// clang-format off

#define WARPGLASS_FUNCTION(C) \
  C(function, Int, Shape, "The function: a hash of its symbol and its module's code") \
  C(name, Text, Shape, "Its demangled name")

#define WARPGLASS_SAMPLES(C) \
  C(samples, Int, Row, "PC samples taken there") \
  C(top_stall, Text, Row, "Their most frequent stall reason; `selected` only if no warp was stalled")

#define WARPGLASS_COUNTS(C) \
  C(executed, Int, Row, "Instructions executed by warps. This and the next seven cover `counted_launches` only") \
  C(threads, Int, Row, "Active threads, summed over those executions") \
  C(threads_predicated_on, Int, Row, "Of those, the threads that a predicate did not turn off") \
  C(global_sectors, Int, Row, "32-byte sectors of global memory requested") \
  C(global_sectors_ideal, Int, Row, "The same if every access had been coalesced") \
  C(shared_wavefronts, Int, Row, "Passes through shared memory") \
  C(shared_wavefronts_ideal, Int, Row, "The same without bank conflicts") \
  C(local_sectors, Int, Row, "32-byte sectors of local memory requested")

#define WARPGLASS_SOURCE_LINES(C) \
  C(name, Text, Shape, "Name of the kernel, or of a function that was compiled apart from it") \
  C(file, Text, Shape, "Source file; NULL for code without line information") \
  C(line, Int, Row, "Line in it; for inlined code, the innermost") \
  C(samples, Int, Row, "PC samples on that line") \
  C(top_stall, Text, Shape, "Their most frequent stall reason; `selected` only if no warp was stalled") \
  WARPGLASS_COUNTS(C)
WARPGLASS_TABLE(SourceLines, 51, "source_lines", 0, WARPGLASS_SOURCE_LINES,
                "Samples and counts of each kernel by source line, in each file of the run");

#define WARPGLASS_GPU_FUNCTIONS(C) \
  WARPGLASS_FUNCTION(C) \
  C(mangled_name, Text, Shape, "Symbol name, where it differs from `name`") \
  C(architecture, Text, Shape, "What it was compiled for, such as `sm_90`") \
  C(build, Text, Shape, "`lineinfo`; `debug` for `-G`; `plain` without lines; NULL if its code could not be read") \
  C(no_sass, Text, Shape, "Why it was not disassembled, or NULL") \
  WARPGLASS_SAMPLES(C)
WARPGLASS_TABLE(GpuFunctions, 60, "gpu_functions", 0, WARPGLASS_GPU_FUNCTIONS,
                "The GPU functions that were sampled or counted, in each file of the run");

#define WARPGLASS_INSTRUCTIONS(C) \
  WARPGLASS_FUNCTION(C) \
  C(pc, Int, Row, "Offset in bytes from the function's start") \
  C(sass, Text, Row, "The instruction, as `nvdisasm` prints it") \
  C(label, Text, Row, "The label by which branches name it") \
  C(subroutine, Text, Shape, "The function that it belongs to, if the compiler placed one inside this one") \
  C(file, Text, Shape, "Source file") \
  C(line, Int, Row, "Line in it; for inlined code, the innermost") \
  C(inlined_call, Int, Row, "With `function`, the row of `inlined_calls` that it comes from") \
  C(ptx_line, Int, Row, "With `function`, its row of `ptx_lines`") \
  C(live_registers, Int, Row, "General registers in use") \
  C(spill, Int, Row, "1 if the compiler marks it as spilling a register, or as fetching one back") \
  WARPGLASS_SAMPLES(C) \
  WARPGLASS_COUNTS(C)
WARPGLASS_TABLE(Instructions, 61, "instructions", 0, WARPGLASS_INSTRUCTIONS,
                "The machine instructions of `gpu_functions`");

#define WARPGLASS_INSTRUCTION_STALLS(C) \
  WARPGLASS_FUNCTION(C) \
  C(pc, Int, Row, "The instruction that the warp was to issue next") \
  C(stall, Text, Shape, "Why it was waiting, such as `long_scoreboard`; `selected` if it was not") \
  C(samples, Int, Row, "PC samples") \
  C(not_issued, Int, Row, "Of those, the ones at which no other warp of its scheduler issued either")
WARPGLASS_TABLE(InstructionStalls, 62, "instruction_stalls", 0, WARPGLASS_INSTRUCTION_STALLS,
                "PC samples by instruction and stall reason");

#define WARPGLASS_INLINED_CALLS(C) \
  C(function, Int, Shape, "The function that it was inlined into") \
  C(inlined_call, Int, Row, "Its number in that function") \
  C(parent, Int, Row, "The inlined call that it is inside, which has a lower number") \
  C(callee, Text, Row, "Demangled name of the function called") \
  C(file, Text, Shape, "Source file of the call") \
  C(line, Int, Row, "Line of the call")
WARPGLASS_TABLE(InlinedCalls, 63, "inlined_calls", 0, WARPGLASS_INLINED_CALLS, "Calls that the compiler inlined");

#define WARPGLASS_PTX_LINES(C) \
  C(function, Int, Shape, "The function") \
  C(ptx_line, Int, Row, "Line in its module's PTX") \
  C(text, Text, Row, "The line")
WARPGLASS_TABLE(PtxLines, 64, "ptx_lines", 0, WARPGLASS_PTX_LINES, "The PTX of `gpu_functions`, without empty lines");

#define WARPGLASS_PC_SAMPLING(C) \
  C(start_ns, Time, Row, "Start") \
  C(end_ns, Time, Row, "End") \
  C(process, Process, Shape, "The process sampled") \
  C(device, Device, Shape, "The GPU") \
  C(period_cycles, Int, Shape, "Clock cycles between two samples on one SM") \
  C(samples, Int, Row, "Samples taken, the next two included") \
  C(dropped, Int, Row, "Samples that the GPU could not store") \
  C(non_user, Int, Row, "Samples in the driver's own kernels") \
  C(overflowed, Int, Shape, "1 if the GPU's buffer filled, and an unknown number more were lost")
WARPGLASS_TABLE(PcSampling, 65, "pc_sampling", 0, WARPGLASS_PC_SAMPLING, "The times during which PC sampling was on");

#define WARPGLASS_COUNTED_LAUNCHES(C) \
  C(start_ns, Time, Row, "Start of the call that launched it") \
  C(name, Text, Shape, "Kernel name") \
  C(process, Process, Shape, "Its process") \
  C(correlation, Int, Row, "With `process`, identifies that call") \
  C(probability, Real, Row, "The chance that it had of being counted")
WARPGLASS_TABLE(CountedLaunches, 66, "counted_launches", 0, WARPGLASS_COUNTED_LAUNCHES,
                "Launches whose instructions were counted, which slows them");

#define WARPGLASS_SOURCE_FILES(C) \
  C(file, Text, Row, "Its path when it was compiled") \
  C(compiled_bytes, Int, Row, "Its size then") \
  C(compiled_unix_ns, Int, Row, "Its time of last change then, to the second") \
  C(state, Text, Row, "As `record` found it: `same`; `touched` (another time); `differs` (another size); `unchecked`; `missing`") \
  C(hash, Int, Row, "Of the bytes that `record` found") \
  C(embedded, Int, Row, "1 if `source_text` has it") \
  C(utf8, Int, Row, "0 if it has bytes that are not UTF-8, which `source_text` replaces")
WARPGLASS_TABLE(SourceFiles, 9, "source_files", 1, WARPGLASS_SOURCE_FILES, "The files that `gpu_functions` have lines in");

#define WARPGLASS_SOURCE_TEXT(C) \
  C(file, Text, Row, "Source file") \
  C(line, Int, Row, "Line in it, from 1") \
  C(text, Text, Row, "The line")
WARPGLASS_TABLE(SourceText, 10, "source_text", 2, WARPGLASS_SOURCE_TEXT, "The text of `source_files`");

// clang-format on

}  // namespace warpglass::report
