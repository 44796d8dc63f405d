// No file may crash an importer, or make it write a report that breaks the format's rules. See README.md.
#include "support/hostile_import.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  warpglass::testing::import_anything({data, size});
  return 0;
}
