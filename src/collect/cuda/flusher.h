// The collector's one thread, only in processes that use CUDA. It collects CUPTI's buffers several times a second,
// so that a crash loses little, and carries out `record`'s orders.
#pragma once

#include "collect/cuda/tracer.h"

namespace warpglass::collect::cuda {

// Call with all signals blocked.
void start_flusher(Tracer& tracer, const Driver& driver);

// Collects promptly until the GPU has finished the work of a window that just closed.
void hurry_flusher();

// Has the thread collect all that is left if the process is `ending`, or before an exec what is finished, and waits a
// limited time for that. Safe in a signal handler, where CUPTI is not.
void flush_and_wait(bool ending);

// The thread sends the GPUs' properties once the driver has started, which a short process may not outlast.
void wait_for_devices();

}  // namespace warpglass::collect::cuda
