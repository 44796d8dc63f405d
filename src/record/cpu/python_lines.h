#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "spool/cpu_events.h"

namespace warpglass::record {

// The line of the bytecode at `offset`, from a code object's table in that format. Nothing if it has none.
std::optional<int64_t> python_line(spool::CodeKind format, std::string_view table, int64_t first_line, uint64_t offset);

}  // namespace warpglass::record
