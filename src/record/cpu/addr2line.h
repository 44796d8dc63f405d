// Lines and inlined functions through binutils, for machines without libdw: wherever there is a compiler, there is
// that.
#pragma once

#include <span>

#include "record/cpu/dwarf_reader.h"

namespace warpglass::record {

// For each address, what DwarfReader::places() gives. Throws Error.
std::vector<std::vector<SourcePlace>> ask_addr2line(int descriptor, std::span<const uint64_t> addresses);
std::vector<std::vector<SourcePlace>> parse_addr2line(const std::string& printed, size_t addresses);

}  // namespace warpglass::record
