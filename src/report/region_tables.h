// The tables of `--trace functions`. The rules of tables.h hold here too.
#pragma once

#include "report/schema.h"

namespace warpglass::report {

// clang-format off

#define WARPGLASS_MUTED_FUNCTIONS(C) \
  C(process, Process, Row, "Its process") \
  C(name, Text, Row, "As in `ranges`")
WARPGLASS_TABLE(MutedFunctions, 97, "muted_functions", 2, WARPGLASS_MUTED_FUNCTIONS,
                "Functions that were so short and frequent that only their first calls are in `ranges`");

// clang-format on

}  // namespace warpglass::report
