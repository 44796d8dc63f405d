#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>

#include "record/drain/context.h"

namespace warpglass::record {

// Follows one process's events of `--source`. It only adds them up: the slow work waits until a report is finished.
class SourceLog {
 public:
  explicit SourceLog(ProcessContext& context) : context_(context) {}

  void name_function(uint64_t id, std::string_view symbol) { symbols_[id] = symbol; }
  void name_stall_reason(uint64_t id, std::string_view name);

  void add(const spool::CubinPiece& piece, std::string_view bytes);
  void add(const spool::PcSamples& samples);
  void add(const spool::SamplingTotals& totals);
  void add(const spool::InstructionCounts& counts);
  void add(const spool::CountedLaunch& launch);

 private:
  struct StallReason {
    std::string name;  // empty for a counter that is no reason
    bool not_issued;
  };

  // Null outside the windows.
  Recording* recording_for(int64_t start, int64_t end) const;
  report::CodeTally* tally_for(int64_t start, int64_t end, const spool::CodeAddress& address);
  const std::string& symbol(uint64_t function) const;

  ProcessContext& context_;
  std::unordered_map<uint64_t, std::string> symbols_;
  std::map<uint64_t, StallReason> stall_reasons_;
  std::map<uint64_t, std::string> arriving_;  // cubins, by CRC
};

}  // namespace warpglass::record
