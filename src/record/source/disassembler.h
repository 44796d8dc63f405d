// Instructions and live registers, from the CUDA toolkit's nvdisasm.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "record/source/cubin.h"
#include "record/source/run_tool.h"
#include "report/schema.h"

namespace warpglass::record {

struct SassInstruction {
  std::string text;
  std::string label;
  int64_t live_registers = report::kNull;
};

using Listing = std::map<uint64_t, SassInstruction>;           // by offset
using Listings = std::map<std::string, Listing, std::less<>>;  // by the name of the function's section

constexpr const char* kDisassemblerVariable = "WARPGLASS_NVDISASM";

// Every nvdisasm on this machine, best first; only the one in that variable if it is set.
std::vector<std::string> find_disassemblers();

// With the first of `tools` that can. Throws Error, with the reason, if none does.
Listings disassemble(std::span<const std::string> tools, std::string_view image,
                     std::span<const Cubin::Function* const> functions, Deadline deadline);

Listings parse_listings(std::string_view output);

}  // namespace warpglass::record
