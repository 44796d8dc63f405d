#pragma once

#include <malloc.h>

namespace warpglass {

// Makes glibc keep freed blocks of up to `largest` bytes, and `total` bytes of them, instead of handing them back to
// the kernel. Readers free and allocate the same arrays again and again, and faulting them in takes a third of the
// time. Call it before any thread starts.
inline void keep_freed_memory([[maybe_unused]] int largest, [[maybe_unused]] int total) {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, largest);  // NOLINT(concurrency-mt-unsafe)
  mallopt(M_TRIM_THRESHOLD, total);    // NOLINT(concurrency-mt-unsafe)
#endif
}

}  // namespace warpglass
