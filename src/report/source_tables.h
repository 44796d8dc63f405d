// The tables that tie GPU time to source code. The rules of tables.h hold here too.
#pragma once

#include "report/schema.h"

namespace warpglass::report {

// clang-format off

#define WARPGLASS_SOURCE_LINES(C) \
  C(name, Text, Shape, "Kernel name") \
  C(file, Text, Shape, "Source file") \
  C(line, Int, Row, "Line in it") \
  C(samples, Int, Row, "Samples on that line") \
  C(top_stall, Text, Shape, "Most frequent stall reason")
WARPGLASS_TABLE(SourceLines, 51, "source_lines", 0, WARPGLASS_SOURCE_LINES,
                "Samples by source line. Reserved: always empty");

// clang-format on

}  // namespace warpglass::report
