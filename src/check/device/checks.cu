// The functions that the rewriter copies, as PTX, into each module that it checks.
#include "check/device/init.cuh"
#include "check/device/memory.cuh"
#include "check/device/race.cuh"
#include "check/device/sync.cuh"
