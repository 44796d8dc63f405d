// Takes the place of cuda/ in a build without CUPTI's headers.
#include "collect/lane.h"

extern "C" [[gnu::visibility("default")]] int InitializeInjection() {  // NOLINT(readability-identifier-naming)
  using namespace warpglass;
  collect::emit(spool::CudaStarted{});
  collect::report_trouble(spool::Problem::kNoCupti, 0, "this Warpglass was built without CUPTI's headers");
  return 1;
}
