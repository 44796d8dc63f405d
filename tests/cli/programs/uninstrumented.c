// NVTX's calls for instrumented.cpp, where its inline functions would be instrumented too.
#include <nvtx3/nvToolsExt.h>

void push_range(const char* name) { nvtxRangePushA(name); }
void pop_range(void) { nvtxRangePop(); }
void mark(const char* name) { nvtxMarkA(name); }
