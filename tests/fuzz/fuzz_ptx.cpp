#include "support/any_ptx.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace warpglass::check;
  rewrite_or_refuse({reinterpret_cast<const char*>(data), size}, size % kAllTools + 1);
  return 0;
}
