// The events of `--source`: GPU code, PC samples and instruction counts.
//
// `function` and `stall` are ids given by earlier Name events, of kinds kFunction and kStallReason. `cubin` is CUPTI's
// CRC of the module. Samples and counts are increments. Each goes to the report of the window that its span touches, so
// all of a window's must be written before the Watermark that passes its end.
#pragma once

#include <cstdint>

namespace warpglass::spool {

// Text: the bytes from `offset` on. A cubin is sent once, in order, before its first samples or counts.
struct CubinPiece {
  uint64_t cubin;
  uint64_t offset;
  uint64_t total_bytes;
};

struct CodeAddress {
  uint64_t cubin;
  uint64_t function;
  uint64_t offset;  // CUPTI's pcOffset
};

// Any of CUPTI's reasons may be sent: `record` knows those that count the same samples again, such as `_not_issued`.
struct PcSamples {
  int64_t start;  // as in the SamplingTotals of the same collection
  int64_t end;
  CodeAddress address;
  uint32_t stall;
  uint32_t count;
};

// One for each collection, even an empty one. The span is a time during which sampling was on without a break.
struct SamplingTotals {
  int64_t start;
  int64_t end;
  uint64_t period_cycles;  // between two samples on one SM
  uint64_t total;          // CUPTI's totalSamples, which includes the next two
  uint64_t dropped;
  uint64_t non_user;
  uint32_t device;     // ordinal
  bool buffer_filled;  // CUPTI's hardwareBufferFull: an unknown number were lost
};

// For a SASS metric that the GPU lacks, or that was left out.
constexpr uint64_t kNotCounted = ~uint64_t{0};

// Each field is fed by the SASS metric `smsp__sass_` + the name beside it.
struct InstructionCounts {
  int64_t start;  // around the launches that were counted
  int64_t end;
  CodeAddress address;
  uint64_t executed;                 // inst_executed
  uint64_t threads;                  // thread_inst_executed
  uint64_t threads_predicated_on;    // thread_inst_executed_pred_on
  uint64_t global_sectors;           // sectors_mem_global
  uint64_t global_sectors_ideal;     // sectors_mem_global_ideal
  uint64_t shared_wavefronts;        // l1tex_pipe_lsu_wavefronts_mem_shared
  uint64_t shared_wavefronts_ideal;  // l1tex_pipe_lsu_wavefronts_mem_shared_ideal
  uint64_t local_sectors;            // sectors_mem_local
};

// One for every launch that ran while instructions were being counted, chosen or not: totals are scaled by them.
struct CountedLaunch {
  int64_t start;  // of its call
  int64_t end;
  uint64_t function;
  double probability;  // the chance that it had of being counted
  uint32_t correlation;
};

}  // namespace warpglass::spool
