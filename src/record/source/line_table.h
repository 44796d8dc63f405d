#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "record/source/cubin.h"
#include "report/source_file.h"

namespace warpglass::record {

// A cubin's map from instructions to lines: DWARF 2 to 4, with NVIDIA's extension for inlined calls.
class LineTable {
 public:
  static constexpr std::string_view kSource = ".debug_line";
  static constexpr std::string_view kPtx = ".nv_debug_line_sass";

  struct File {
    std::string path;
    report::FileStamp stamp;
  };

  struct Row {
    uint64_t offset;
    const File* file;  // null if it names none
    uint32_t line;
    const Row* call;          // for inlined code, where it was called
    std::string_view callee;  // and the function's symbol, if that is known
  };

  // A unit that is malformed, or of another version, gives no rows.
  LineTable(const Cubin& cubin, std::string_view section);
  LineTable(const LineTable&) = delete;
  LineTable& operator=(const LineTable&) = delete;

  // Null if the instruction has no line.
  const Row* find(const Cubin::Function& function, uint64_t offset) const;

 private:
  class Unit;

  // Rows for a stretch of code, in order. They point to each other, and so must not move.
  struct Sequence {
    std::deque<Row> rows;
    uint64_t end = 0;
  };

  std::deque<File> files_;
  std::map<uint32_t, std::deque<Sequence>> sequences_;  // by section
};

}  // namespace warpglass::record
