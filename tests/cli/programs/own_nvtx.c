// A library with its own copy of NVTX, as each library that includes the header has.
#include <nvtx3/nvToolsExt.h>

void annotate(void) {
  nvtxRangePushA("library");
  nvtxRangePop();
}
