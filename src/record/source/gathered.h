// What has been sampled and counted for one report, summed over its processes.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "record/options.h"
#include "report/code_tally.h"

namespace warpglass::report {
class Writer;
}

namespace warpglass::record {

class Module;

using Tallies = std::map<uint64_t, report::CodeTally>;  // by offset

struct GatheredModule {
  std::shared_ptr<Module> module;            // null if its code did not arrive, or could not be read
  std::map<std::string, Tallies> functions;  // by symbol
};

struct Gathered {
  std::string recording;
  SourceOptions options;
  std::map<uint64_t, GatheredModule> modules;  // by CRC
};

// Fills the tables of source_tables.h. This takes seconds: it disassembles, and reads source files.
void write_source_tables(const Gathered& gathered, report::Writer& writer);

}  // namespace warpglass::record
