// The tables of `warpglass check`. The rules of tables.h hold here too.
#pragma once

#include "report/schema.h"

namespace warpglass::report {

// clang-format off

#define WARPGLASS_CHECKED_RUN(C) \
  C(recording, Text, Row, "The checked run: its row of `recordings`")

#define WARPGLASS_CHECKS(C) \
  WARPGLASS_CHECKED_RUN(C) \
  C(verdict, Text, Row, "What was found and how much was checked, in words") \
  C(tools, Text, Row, "The tools, joined by commas") \
  C(findings, Int, Row, "Rows of `check_findings`") \
  C(suppressed, Int, Row, "Further findings, which rules suppressed") \
  C(complete, Int, Row, "1 if every kernel was checked precisely and nothing was passed over") \
  C(precise_kernels, Int, Row, "Kernels that were checked precisely") \
  C(guarded_kernels, Int, Row, "Kernels that were checked by guards alone") \
  C(unchecked_kernels, Int, Row, "Kernels that were not checked") \
  C(cuda_processes, Int, Row, "Processes that were seen to use CUDA")
WARPGLASS_TABLE(Checks, 100, "checks", 1, WARPGLASS_CHECKS, "One row for each run of `warpglass check`");

#define WARPGLASS_CHECK_FINDINGS(C) \
  WARPGLASS_CHECKED_RUN(C) \
  C(finding, Int, Row, "Its number in that run, from 1") \
  C(kind, Text, Row, "Such as `out_of_bounds`") \
  C(tool, Text, Row, "`memory`, `race`, `init` or `sync`") \
  C(message, Text, Row, "The fault in a few words") \
  C(detail, Text, Row, "What only this kind has: the call and its error, or the masks") \
  C(count, Int, Row, "How often it happened; the other columns are of the first time") \
  C(processes, Int, Row, "In how many processes") \
  C(pid, Int, Row, "Operating-system id of the process") \
  C(kernel, Text, Row, "Demangled name; NULL for a fault of the host's") \
  C(launch, Int, Row, "Which launch of the process, from 1") \
  C(file, Text, Row, "Source file: of the kernel if `action` and its line are known, else of the host code") \
  C(line, Int, Row, "Line in it") \
  C(action, Text, Row, "`read`, `write`, `atomic` or the instruction; NULL unless the kernel was checked precisely") \
  C(thread_x, Int, Row, "The thread in its block") \
  C(thread_y, Int, Row, "The same in y") \
  C(thread_z, Int, Row, "The same in z") \
  C(block_x, Int, Row, "The block in its grid") \
  C(block_y, Int, Row, "The same in y") \
  C(block_z, Int, Row, "The same in z") \
  C(other_file, Text, Row, "Source file of the earlier access of a race, or of the barrier where other threads waited") \
  C(other_line, Int, Row, "Line in it") \
  C(other_action, Text, Row, "What was done there") \
  C(other_thread_x, Int, Row, "The thread that did it") \
  C(other_thread_y, Int, Row, "The same in y") \
  C(other_thread_z, Int, Row, "The same in z") \
  C(space, Text, Row, "`global`, `shared`, `local` or `const`") \
  C(address, Text, Row, "The address, in hexadecimal") \
  C(bytes, Int, Row, "Size of the access or the copy; for leaks, their total") \
  C(object, Text, Row, "Name of the variable that the address belongs to; NULL for an allocation") \
  C(object_address, Text, Row, "Start of that variable or allocation") \
  C(object_bytes, Int, Row, "Its size") \
  C(object_offset, Int, Row, "Bytes from its start to the address; negative before it") \
  C(whereabouts, Text, Row, "The address and its object, in words")
WARPGLASS_TABLE(CheckFindings, 101, "check_findings", 2, WARPGLASS_CHECK_FINDINGS,
                "The faults that were found, folded by place. `source_text` has the lines around them");

#define WARPGLASS_CHECK_STACKS(C) \
  WARPGLASS_CHECKED_RUN(C) \
  C(finding, Int, Row, "With `recording`, its row of `check_findings`") \
  C(role, Text, Row, "What the stack did: `launched`, `called`, `allocated` or `freed`") \
  C(depth, Int, Row, "0 for the innermost frame") \
  C(function, Text, Row, "Demangled name") \
  C(file, Text, Row, "Source file") \
  C(line, Int, Row, "Line in it") \
  C(binary, Text, Row, "The program or library")
WARPGLASS_TABLE(CheckStacks, 102, "check_stacks", 4, WARPGLASS_CHECK_STACKS, "The host's stacks of `check_findings`");

#define WARPGLASS_CHECK_KERNELS(C) \
  WARPGLASS_CHECKED_RUN(C) \
  C(number, Int, Row, "Its number in that run, from 1 for the most launched") \
  C(name, Text, Row, "Demangled name") \
  C(level, Text, Row, "`precise`, `guards` or `unchecked`") \
  C(reason, Text, Row, "Why it was not checked precisely") \
  C(launches, Int, Row, "Launches at that level") \
  C(unfollowed, Int, Row, "Its rows of `check_notes`")
WARPGLASS_TABLE(CheckKernels, 103, "check_kernels", 2, WARPGLASS_CHECK_KERNELS, "How each kernel was checked");

#define WARPGLASS_CHECK_NOTES(C) \
  WARPGLASS_CHECKED_RUN(C) \
  C(number, Int, Row, "Its number in that run, from 1") \
  C(kind, Text, Row, "`unfollowed` instruction; other `gap` in the check; `remark` on rules, leaks or the ending") \
  C(message, Text, Row, "The instruction, or a sentence") \
  C(kernel, Text, Row, "The kernel of an instruction") \
  C(file, Text, Row, "Its source file") \
  C(line, Int, Row, "Line in it")
WARPGLASS_TABLE(CheckNotes, 104, "check_notes", 2, WARPGLASS_CHECK_NOTES, "What a check passed over, and its remarks");

// clang-format on

}  // namespace warpglass::report
