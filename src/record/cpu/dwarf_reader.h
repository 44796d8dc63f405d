// Lines and inlined functions from DWARF, through elfutils' libdw. That is opened at run time: it is under the LGPL,
// and many containers lack it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace warpglass::record {

// Empty text, and line 0, where it is not known.
struct SourcePlace {
  std::string function;
  std::string file;
  int64_t line = 0;
};

class DwarfReader {
 public:
  // Why no DWARF can be read here; empty if it can.
  static std::string why_unavailable();

  // The descriptor must outlive it. Null if that file has none that can be read.
  static std::unique_ptr<DwarfReader> open(int descriptor);
  virtual ~DwarfReader() = default;

  // Innermost first. The last is in the function that the symbol table names, and has no name here.
  virtual std::vector<SourcePlace> places(uint64_t address) = 0;
};

}  // namespace warpglass::record
