#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "record/source/gathered.h"
#include "record/source/line_table.h"
#include "record/source/module.h"
#include "record/source/ptx_text.h"

namespace warpglass::record {

// What the functions of a report add up to.
struct SourceSums {
  // The name, then the file and line, or "" and kNull.
  std::map<std::tuple<std::string, std::string, int64_t>, report::CodeTally> lines;
  std::map<std::string, report::FileStamp> files;
};

// What a module says of its source.
class DebugInfo {
 public:
  explicit DebugInfo(const Cubin& cubin)
      : source_lines(cubin, LineTable::kSource), ptx_lines(cubin, LineTable::kPtx), cubin_(cubin) {}

  // The text that a row of `ptx_lines` refers to: a linked module has several.
  const PtxText& ptx_of(const LineTable::Row& row);

  const LineTable source_lines;
  const LineTable ptx_lines;

 private:
  const Cubin& cubin_;
  std::map<std::string, PtxText> ptx_;
};

struct FunctionToWrite {
  uint64_t crc;
  std::string_view symbol;
  const Tallies& tallies;
  // All three are null if its code is not known.
  const Module* module;
  const Cubin::Function* code;
  DebugInfo* debug_info;
  std::string_view no_sass;  // why, if it has no listing
};

// Writes its rows of `gpu_functions`, `instructions`, `instruction_stalls`, `inlined_calls` and `ptx_lines`.
void write_function(const FunctionToWrite& function, report::Writer& writer, SourceSums& sums);

}  // namespace warpglass::record
