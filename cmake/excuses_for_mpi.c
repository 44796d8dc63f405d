// For the MPI examples. The MPI libraries leak, in modules that are unloaded by the time of a report, and Open MPI
// takes two of its own locks in either order.

// NOLINTBEGIN: the sanitizers choose the names
int __lsan_is_turned_off(void) { return 1; }
const char* __tsan_default_suppressions(void) { return "deadlock:mca_btl_tcp.so"; }
// NOLINTEND
