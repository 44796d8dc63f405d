// The tables of the timeline. Here and in the other *_tables.h, each table is declared once for the writer, the reader,
// SQL and docs/tables.md.
//
// Files identify a table by its number and a column by its position. Both are permanent, as are a column's type and
// storage: add tables with new numbers, and columns at the end. Give a new column a name that no other table has, or a
// join that names that column alone would become ambiguous.
#pragma once

#include "report/schema.h"

namespace warpglass::report {

// clang-format off

// ---- Definitions ----

#define WARPGLASS_RECORDINGS(C) \
  C(recording, Text, Row, "Random id of this file") \
  C(run, Text, Row, "Random id of the `record` command, shared by the reports of its windows") \
  C(host, Text, Row, "Host name") \
  C(command, Text, Row, "The program and its arguments") \
  C(origin_unix_ns, Int, Row, "Wall-clock time at which the program was started") \
  C(start_ns, Time, Row, "Start of the time that the file covers") \
  C(end_ns, Time, Row, "End of that time; NULL if the file was never finished") \
  C(exit_code, Int, Row, "The program's exit status, if it had exited") \
  C(signal, Int, Row, "The signal that ended the program, if one did") \
  C(sources, Text, Row, "What was traced, as given to `--trace`") \
  C(version, Text, Row, "Version of Warpglass that wrote the file")
WARPGLASS_TABLE(Recordings, 1, "recordings", 1, WARPGLASS_RECORDINGS, "One row for each file of the run");

#define WARPGLASS_TAGS(C) \
  C(key, Text, Row, "Name of the label") \
  C(value, Text, Row, "Its value")
WARPGLASS_TABLE(Tags, 2, "tags", 1, WARPGLASS_TAGS, "Labels given with `--tag`");

#define WARPGLASS_PROCESSES(C) \
  C(process, Process, Row, "Number of the process, unique in the run") \
  C(pid, Int, Row, "Operating-system id") \
  C(rank, Int, Row, "Rank given by torchrun, MPI or Slurm") \
  C(host, Text, Row, "Host name") \
  C(command, Text, Row, "Command line") \
  C(max_rss_bytes, Int, Row, "Peak resident memory") \
  C(user_ns, Int, Row, "CPU time in user mode") \
  C(system_ns, Int, Row, "CPU time in the kernel") \
  C(usage_sampled, Int, Row, "1 if the three figures before are the last sample taken, and so lower bounds") \
  C(parent_pid, Int, Row, "Operating-system id of the parent") \
  C(start_ns, Time, Row, "When it was started, or first seen") \
  C(end_ns, Time, Row, "When it was seen to end") \
  C(ending, Text, Row, "`exit`, `exec`, `abrupt` (a signal or `_exit`) or `running`") \
  C(complete_ns, Time, Row, "If data may be missing, the time up to which none is; NULL if it is whole") \
  C(driver_version, Text, Row, "Newest CUDA version that the driver supports") \
  C(cupti_version, Text, Row, "Version of the CUPTI library that traced it") \
  C(world_size, Int, Row, "Ranks in its whole job, as the launcher gave them")
WARPGLASS_TABLE(Processes, 3, "processes", 1, WARPGLASS_PROCESSES,
                "The program, and every process under it that used what was traced; `exec` starts a new row");

#define WARPGLASS_THREADS(C) \
  C(process, Process, Row, "Its process") \
  C(thread, Int, Row, "Operating-system thread id") \
  C(name, Text, Row, "Name from NVTX, or else from the operating system")
WARPGLASS_TABLE(Threads, 4, "threads", 2, WARPGLASS_THREADS, "Names of threads");

#define WARPGLASS_RESOURCES(C) \
  C(process, Process, Row, "Its process") \
  C(kind, Text, Row, "`stream`, `context` or `device` (by its ordinal in the process)") \
  C(id, Int, Row, "Its id, as in other tables") \
  C(name, Text, Row, "The name")
WARPGLASS_TABLE(ResourceNames, 5, "resource_names", 3, WARPGLASS_RESOURCES,
                "Names given through NVTX to streams, contexts and devices");

#define WARPGLASS_DEVICES(C) \
  C(device, Device, Row, "Number of the GPU, unique in the run: its CUDA ordinal unless another GPU has that") \
  C(uuid, Text, Row, "Its UUID") \
  C(name, Text, Row, "Product name") \
  C(host, Text, Row, "Host name") \
  C(compute_major, Int, Row, "Compute capability, major") \
  C(compute_minor, Int, Row, "Compute capability, minor") \
  C(sm_count, Int, Row, "Streaming multiprocessors") \
  C(memory_bytes, Int, Row, "Device memory") \
  C(l2_bytes, Int, Row, "L2 cache") \
  C(sm_clock_khz, Int, Row, "Peak SM clock") \
  C(memory_clock_khz, Int, Row, "Peak memory clock") \
  C(memory_bus_bits, Int, Row, "Memory bus width") \
  C(peak_memory_bytes_per_s, Int, Row, "Peak memory bandwidth, computed from clock and bus width") \
  C(peak_fp32_flops, Int, Row, "Peak FP32 operations a second, computed from clock and architecture") \
  C(peak_fp64_flops, Int, Row, "Peak FP64 operations a second, computed likewise, without tensor cores") \
  C(warp_size, Int, Row, "Threads in a warp") \
  C(max_threads_per_sm, Int, Row, "Most resident threads on an SM") \
  C(max_blocks_per_sm, Int, Row, "Most resident blocks on an SM") \
  C(max_threads_per_block, Int, Row, "Most threads in a block") \
  C(registers_per_sm, Int, Row, "32-bit registers on an SM") \
  C(registers_per_block, Int, Row, "Most registers for a block") \
  C(shared_bytes_per_sm, Int, Row, "Most shared memory on an SM") \
  C(shared_bytes_per_block, Int, Row, "Most shared memory for a block, with opt-in") \
  C(reserved_shared_bytes_per_block, Int, Row, "Shared memory that the driver takes for each block") \
  C(pci_bus_id, Text, Row, "PCI address") \
  C(driver, Text, Row, "Version of the kernel driver")
WARPGLASS_TABLE(Devices, 6, "devices", 1, WARPGLASS_DEVICES, "The GPUs that the processes could see");

#define WARPGLASS_NOTES(C) \
  C(process, Process, Row, "The process concerned, or NULL for the whole recording") \
  C(code, Text, Row, "Short name of the condition") \
  C(recording, Text, Row, "The file whose window it concerns, or NULL if it holds for all") \
  C(message, Text, Row, "What happened, and what to do") \
  C(incomplete, Int, Row, "1 if data is missing from the report because of it") \
  C(lost, Int, Row, "How many records were lost, where that is known")
WARPGLASS_TABLE(Notes, 7, "notes", 3, WARPGLASS_NOTES, "What went wrong while recording");

// ---- Events ----

#define WARPGLASS_SPAN(C) \
  C(start_ns, Time, Row, "Start") \
  C(end_ns, Time, Row, "End")

#define WARPGLASS_GPU_WORK(C) \
  C(process, Process, Shape, "The process that launched it") \
  C(device, Device, Shape, "The GPU") \
  C(context, Int, Shape, "CUDA context, unique with `process`") \
  C(stream, Int, Shape, "CUDA stream, unique with `process`") \
  C(correlation, Int, Row, "With `process`, identifies the call in `api_calls` that launched it") \
  C(range, Id, Row, "Innermost range open at that call") \
  C(range_path, Text, Shape, "Names of all ranges open at that call, then of those at capture, joined by `/`")

#define WARPGLASS_GRAPH_NODE(C) \
  C(graph, Int, Shape, "The executable graph, if it ran as a node of one") \
  C(graph_node, Int, Shape, "The node in that graph") \
  C(capture_range, Id, Shape, "Innermost range open when that node was captured or added")

#define WARPGLASS_LAUNCH_STACK(C) \
  C(stack, Id, Shape, "With `--stacks`, the call stack that launched it, or that captured it in a graph")

#define WARPGLASS_KERNELS(C) \
  C(id, Id, Serial, "Unique in the run") \
  WARPGLASS_SPAN(C) \
  C(name, Text, Shape, "Demangled name") \
  C(class_, Int, Shape, "Launch class: a hash of name, grid, block, registers and shared memory") \
  WARPGLASS_GPU_WORK(C) \
  C(grid_x, Int, Shape, "Blocks in the grid") \
  C(grid_y, Int, Shape, "Blocks in the grid") \
  C(grid_z, Int, Shape, "Blocks in the grid") \
  C(block_x, Int, Shape, "Threads in a block") \
  C(block_y, Int, Shape, "Threads in a block") \
  C(block_z, Int, Shape, "Threads in a block") \
  C(registers, Int, Shape, "Registers for each thread") \
  C(shared_bytes, Int, Shape, "Static plus dynamic shared memory for each block") \
  C(dynamic_shared_bytes, Int, Shape, "The dynamic part of `shared_bytes`") \
  C(shared_config_bytes, Int, Shape, "Shared memory that the driver set aside on each SM") \
  C(local_bytes, Int, Shape, "Local memory for each thread") \
  C(cluster_x, Int, Shape, "Blocks in a cluster; 0 without clusters") \
  C(cluster_y, Int, Shape, "Blocks in a cluster") \
  C(cluster_z, Int, Shape, "Blocks in a cluster") \
  C(cooperative, Int, Shape, "1 if CUPTI calls it a cooperative launch, as it may any launch after a kernel's first such one") \
  WARPGLASS_GRAPH_NODE(C) \
  C(mangled_name, Text, Shape, "Symbol name, where it differs from `name`") \
  C(measured, Int, Shape, "1 if its counters were measured: it then ran alone, and later than it would have; 2 if its duration is an estimate too") \
  WARPGLASS_LAUNCH_STACK(C)
WARPGLASS_TABLE(Kernels, 16, "kernels", 0, WARPGLASS_KERNELS, "Kernel launches, timed on the GPU");

#define WARPGLASS_COPIES(C) \
  WARPGLASS_SPAN(C) \
  C(direction, Text, Shape, "`HtoD`, `DtoH`, `DtoD`, `HtoH` or `PtoP`") \
  C(bytes, Int, Shape, "Bytes copied") \
  WARPGLASS_GPU_WORK(C) \
  C(source_memory, Text, Shape, "`pageable`, `pinned`, `device`, `array` or `managed`") \
  C(destination_memory, Text, Shape, "As `source_memory`") \
  C(source_device, Device, Shape, "For `PtoP`, the GPU read") \
  C(destination_device, Device, Shape, "For `PtoP`, the GPU written") \
  WARPGLASS_GRAPH_NODE(C) \
  WARPGLASS_LAUNCH_STACK(C)
WARPGLASS_TABLE(Copies, 17, "copies", 0, WARPGLASS_COPIES, "Memory copies, timed on the GPU");

#define WARPGLASS_MEMSETS(C) \
  WARPGLASS_SPAN(C) \
  C(bytes, Int, Shape, "Bytes set") \
  WARPGLASS_GPU_WORK(C) \
  C(value, Int, Shape, "The value written") \
  C(memory, Text, Shape, "As `copies.source_memory`") \
  WARPGLASS_GRAPH_NODE(C) \
  WARPGLASS_LAUNCH_STACK(C)
WARPGLASS_TABLE(Memsets, 18, "memsets", 0, WARPGLASS_MEMSETS, "Memory fills, timed on the GPU");

#define WARPGLASS_GRAPH_LAUNCHES(C) \
  WARPGLASS_SPAN(C) \
  C(graph, Int, Shape, "The executable graph, unique with `process`") \
  WARPGLASS_GPU_WORK(C) \
  C(nodes, Int, Shape, "Kernels, copies and memsets that ran; NULL if the graph was timed as a whole, without them") \
  WARPGLASS_LAUNCH_STACK(C)
WARPGLASS_TABLE(GraphLaunches, 19, "graph_launches", 0, WARPGLASS_GRAPH_LAUNCHES,
                "Each launch of a CUDA graph, from its first node's start on the GPU to its last node's end");

#define WARPGLASS_API_CALLS(C) \
  WARPGLASS_SPAN(C) \
  C(name, Text, Shape, "The function, without a version suffix") \
  C(process, Process, Shape, "The calling process") \
  C(thread, Int, Shape, "The calling thread") \
  C(correlation, Int, Row, "With `process`, ties the call to the work that it caused") \
  C(api, Text, Shape, "`runtime` or `driver`") \
  C(result, Int, Shape, "The returned status; 0 is success") \
  C(range, Id, Row, "Innermost range open at the call") \
  C(range_path, Text, Shape, "Names of all ranges open at the call, joined by `/`") \
  C(nested, Int, Shape, "1 for a driver call inside a runtime call, whose time includes it") \
  C(stack, Id, Shape, "With `--stacks`, its call stack, if it launches, copies, allocates or waits")
WARPGLASS_TABLE(ApiCalls, 20, "api_calls", 0, WARPGLASS_API_CALLS, "CUDA runtime and driver calls");

#define WARPGLASS_ANNOTATION(C) \
  C(process, Process, Shape, "Its process") \
  C(thread, Int, Shape, "The thread that began it") \
  C(domain, Text, Shape, "NVTX domain; NULL for the default one") \
  C(category, Scalar, Shape, "Name of its category, or the number if it has none") \
  C(color, Int, Shape, "Colour as 0xAARRGGBB") \
  C(payload, Scalar, Row, "The attached number, or JSON for a structured payload")

#define WARPGLASS_RANGES(C) \
  C(id, Id, Row, "Unique in the run") \
  C(parent, Id, Row, "The push/pop range that was innermost on its thread when it began") \
  WARPGLASS_SPAN(C) \
  C(name, Text, Shape, "Its message") \
  C(kind, Text, Shape, "`nvtx`, `function`, `mpi`, `openmp` or `openacc`; `operator` for PyTorch's; `os` for a blocking call") \
  WARPGLASS_ANNOTATION(C) \
  C(style, Text, Shape, "`push_pop` or `start_end`") \
  C(depth, Int, Shape, "Push/pop ranges open on its thread when it began") \
  C(end_thread, Int, Shape, "The thread that ended it, if another") \
  C(unfinished, Int, Shape, "1 if its end was not seen: `end_ns` is then when the recording stopped") \
  C(range_path, Text, Shape, "Names of the ranges open on its thread when it began, joined by `/`") \
  C(stack, Id, Shape, "Call stack of a blocking call, or Python stack of an operator") \
  C(shapes, Text, Shape, "Types and sizes of an operator's tensor arguments") \
  C(module, Text, Shape, "As `gpu_operators.module`") \
  C(site_file, Text, Shape, "Source file of a function or a directive, where that is known") \
  C(site_line, Int, Shape, "Its line") \
  C(moved_bytes, Int, Shape, "Bytes that an OpenACC transfer, or a one-sided or I/O call of MPI, moved")
WARPGLASS_TABLE(Ranges, 21, "ranges", 0, WARPGLASS_RANGES,
                "Annotated spans of CPU time that touch a recording window, and those in which a replayed graph "
                "was captured");

#define WARPGLASS_MARKS(C) \
  C(start_ns, Time, Row, "Its time") \
  C(name, Text, Shape, "Its message") \
  WARPGLASS_ANNOTATION(C) \
  C(range, Id, Row, "Innermost range open on its thread") \
  C(range_path, Text, Shape, "Names of all ranges open on its thread, joined by `/`")
WARPGLASS_TABLE(Marks, 22, "marks", 0, WARPGLASS_MARKS, "NVTX marks");

#define WARPGLASS_GPU_RANGES(C) \
  WARPGLASS_SPAN(C) \
  C(name, Text, Shape, "The range's name") \
  C(domain, Text, Shape, "The range's domain") \
  C(range, Id, Row, "The range") \
  C(process, Process, Shape, "Its process") \
  C(device, Device, Shape, "The GPU") \
  C(operations, Int, Row, "Kernels, copies, memsets and whole graphs launched inside it, its children's included") \
  C(busy_ns, Int, Row, "Sum of their durations") \
  C(correlation, Int, Row, "For a range that a graph was captured in, the graph launch that this row describes") \
  C(range_path, Text, Shape, "Names of the ranges around it, joined by `/`")
WARPGLASS_TABLE(GpuRanges, 23, "gpu_ranges", 0, WARPGLASS_GPU_RANGES,
                "Ranges projected onto each GPU: from the first to the last operation launched inside");

#define WARPGLASS_SYNCS(C) \
  WARPGLASS_SPAN(C) \
  C(kind, Text, Shape, "The CPU waited for an `event`, `stream` or `context`; or `stream_wait`: a stream must wait") \
  C(process, Process, Shape, "Its process") \
  C(device, Device, Shape, "The context's GPU") \
  C(context, Int, Shape, "CUDA context") \
  C(stream, Int, Shape, "The stream waited for, or the one that must wait") \
  C(event, Int, Row, "The CUDA event waited for") \
  C(event_record, Int, Row, "With `process`, the row of `event_records` waited for, if that is in the window") \
  C(correlation, Int, Row, "With `process`, identifies the call")
WARPGLASS_TABLE(Syncs, 24, "syncs", 0, WARPGLASS_SYNCS, "Synchronisation, timed on the CPU");

#define WARPGLASS_EVENT_RECORDS(C) \
  C(start_ns, Time, Row, "Start of the call") \
  C(process, Process, Shape, "Its process") \
  C(device, Device, Shape, "The context's GPU") \
  C(context, Int, Shape, "CUDA context") \
  C(stream, Int, Shape, "The stream that it was recorded in") \
  C(event, Int, Row, "The CUDA event") \
  C(event_record, Int, Row, "Identifies this use of the event") \
  C(correlation, Int, Row, "With `process`, identifies the call")
WARPGLASS_TABLE(EventRecords, 25, "event_records", 0, WARPGLASS_EVENT_RECORDS, "CUDA events recorded in streams");

#define WARPGLASS_ALLOCATIONS(C) \
  C(start_ns, Time, Row, "Its time") \
  C(operation, Text, Shape, "`allocate`; `free`; `held` when a window opened; `released` with its context or process") \
  C(memory, Text, Shape, "`device`, `array`, `managed`, `pinned` or `pageable`") \
  C(bytes, Int, Shape, "Size") \
  C(address, Int, Row, "Virtual address") \
  C(process, Process, Shape, "Its process") \
  C(device, Device, Shape, "The GPU") \
  C(stream, Int, Shape, "For a stream-ordered allocation, the stream") \
  C(correlation, Int, Row, "With `process`, identifies the call") \
  C(live_bytes, Int, Row, "`device` and `array` memory that the process holds on that GPU afterwards")
WARPGLASS_TABLE(Allocations, 26, "allocations", 0, WARPGLASS_ALLOCATIONS, "Memory allocated and freed through CUDA");

#define WARPGLASS_MIGRATIONS(C) \
  WARPGLASS_SPAN(C) \
  C(direction, Text, Shape, "`HtoD`, `DtoH` or `DtoD`") \
  C(bytes, Int, Shape, "Bytes moved") \
  C(address, Int, Row, "Virtual address of the first page") \
  C(cause, Text, Shape, "`user`, `coherence`, `prefetch`, `eviction` or `access_counters`") \
  C(process, Process, Shape, "Its process") \
  C(device, Device, Shape, "The GPU written, or for `DtoH` the one read")
WARPGLASS_TABLE(Migrations, 27, "migrations", 0, WARPGLASS_MIGRATIONS, "Unified-memory page migrations");

#define WARPGLASS_PAGE_FAULTS(C) \
  WARPGLASS_SPAN(C) \
  C(side, Text, Shape, "`cpu` or `gpu`") \
  C(faults, Int, Row, "1 on the CPU; on the GPU, the fault groups served together") \
  C(address, Int, Row, "Virtual address of the first fault") \
  C(access, Text, Shape, "`read`, `write`, `atomic` or `prefetch`") \
  C(process, Process, Shape, "Its process") \
  C(device, Device, Shape, "The GPU, for a fault there")
WARPGLASS_TABLE(PageFaults, 28, "page_faults", 0, WARPGLASS_PAGE_FAULTS, "Unified-memory page faults");

#define WARPGLASS_GPU_SAMPLES(C) \
  C(start_ns, Time, Row, "Its time") \
  C(device, Device, Shape, "The GPU") \
  C(sm_clock_mhz, Int, Row, "SM clock") \
  C(memory_clock_mhz, Int, Row, "Memory clock") \
  C(power_mw, Int, Row, "Power drawn, as the driver averages it") \
  C(temperature_c, Int, Row, "Temperature") \
  C(throttle, Text, Shape, "Why clocks were held down: any of `power`, `thermal`, `hardware`, `sync_boost`; or NULL") \
  C(memory_used_bytes, Int, Row, "Device memory in use by all processes, their contexts included")
WARPGLASS_TABLE(GpuSamples, 29, "gpu_samples", 0, WARPGLASS_GPU_SAMPLES, "The state of each GPU in use, from NVML");

#define WARPGLASS_OVERHEAD(C) \
  WARPGLASS_SPAN(C) \
  C(cause, Text, Shape, "`setup`, `instrumentation`, `buffer`, `flush`, `window`, `backlog`, `counters`, `sampling` or `exit`") \
  C(process, Process, Shape, "Its process") \
  C(thread, Int, Shape, "The thread") \
  C(blocking, Int, Shape, "1 if that is one of the program's threads, 0 if it ran beside the program")
WARPGLASS_TABLE(Overhead, 30, "overhead", 0, WARPGLASS_OVERHEAD,
                "Time that profiling took in the program's processes; intervals may nest");

#define WARPGLASS_MODULE_LOADS(C) \
  WARPGLASS_SPAN(C) \
  C(cause, Text, Shape, "`compile`, `module` or `function`") \
  C(process, Process, Shape, "Its process") \
  C(thread, Int, Shape, "The thread") \
  C(correlation, Int, Row, "With `process`, identifies the call that had to wait")
WARPGLASS_TABLE(ModuleLoads, 31, "module_loads", 0, WARPGLASS_MODULE_LOADS,
                "Time that the driver spent compiling and loading GPU code");

#define WARPGLASS_WINDOWS(C) \
  WARPGLASS_SPAN(C) \
  C(process, Process, Shape, "The process that opened it for itself; NULL if it was for all") \
  C(gpu_start_ns, Time, Row, "Later than `start_ns` if the GPU was still busy with unrecorded, earlier launches") \
  C(gpu_end_ns, Time, Row, "Later than `end_ns` if work launched inside ran on after it")
WARPGLASS_TABLE(Windows, 32, "windows", 0, WARPGLASS_WINDOWS,
                "When recording was on. Empty if it was on from `recordings.start_ns` to `end_ns`");

#define WARPGLASS_CLOCKS(C) \
  C(start_ns, Time, Row, "Run time, which is monotonic") \
  C(unix_ns, Int, Row, "The host's wall clock at that time") \
  C(complete_ns, Time, Row, "Work launched before this time had been written")
WARPGLASS_TABLE(Clocks, 33, "clocks", 0, WARPGLASS_CLOCKS, "A row for each time that the file was brought up to date");

// clang-format on

}  // namespace warpglass::report
