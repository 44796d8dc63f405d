// CUPTI holds the latest records inside the process, and the usual ends of a worker or a server skip exit handlers:
// Python's multiprocessing leaves by _exit, and Ctrl-C or SIGTERM simply kill. These collect the records first.
#pragma once

namespace warpglass::collect::cuda {

// Covers _exit and exec, and SIGINT, SIGTERM and SIGHUP for as long as the program leaves them at their default.
void flush_before_sudden_ends();

// If a signal is ending the process on another thread, never returns: the program would not have got this far.
void wait_if_dying();

}  // namespace warpglass::collect::cuda
