// The tables of hardware counters. The rules of tables.h hold here too.
#pragma once

#include "report/schema.h"

namespace warpglass::report {

// clang-format off

#define WARPGLASS_METRIC(C) \
  C(name, Text, Shape, "Kernel name") \
  C(class_, Int, Shape, "Launch class") \
  C(metric, Text, Shape, "Metric name") \
  C(unit, Text, Shape, "Its unit; times are in ns and sizes in bytes")

#define WARPGLASS_MEASUREMENTS(C) \
  C(start_ns, Time, Row, "When the launch was held up to be measured") \
  C(end_ns, Time, Row, "When the program was let go") \
  C(measurement, Id, Row, "Unique in the run") \
  C(kernel, Id, Row, "The launch; the first of them, if the passes were spread; NULL for a whole graph") \
  C(name, Text, Shape, "Kernel name, or `graph N` for a whole graph") \
  C(class_, Int, Shape, "Launch class") \
  C(process, Process, Shape, "Its process") \
  C(device, Device, Shape, "The GPU") \
  C(correlation, Int, Row, "With `process`, identifies the call that launched it") \
  C(method, Text, Shape, "`single` pass; `replay` of one launch; or passes `spread` over successive launches") \
  C(passes, Int, Shape, "Passes taken") \
  C(probability, Real, Row, "The chance that this launch had of being chosen") \
  C(cache, Text, Shape, "The caches at each pass: `cold`, `warm` as the program left them, or as memory `restored` leaves them") \
  C(sm_clock_hz, Int, Row, "SM clock during the measurement, from its cycles and duration") \
  C(duration_ns, Int, Row, "The kernel's duration while it was measured") \
  C(disagreement, Real, Row, "For spread passes: the standard deviation of the class's durations, over their mean")
WARPGLASS_TABLE(Measurements, 52, "measurements", 0, WARPGLASS_MEASUREMENTS,
                "Launches whose hardware counters were measured");

#define WARPGLASS_LAUNCH_METRICS(C) \
  C(kernel, Id, Row, "The launch") \
  WARPGLASS_METRIC(C) \
  C(value, Real, Row, "The measured value") \
  C(measurement, Id, Row, "Its row in `measurements`")
WARPGLASS_TABLE(LaunchMetrics, 49, "launch_metrics", 0, WARPGLASS_LAUNCH_METRICS,
                "Hardware counters of single launches, as measured");

#define WARPGLASS_KERNEL_METRICS(C) \
  WARPGLASS_METRIC(C) \
  C(mean, Real, Row, "Estimated mean for a launch; for a rate or a ratio, launches weigh by their duration") \
  C(total, Real, Row, "Estimated total over all launches; NULL for a rate or a ratio") \
  C(error, Real, Row, "95% half-width of `total`, or else of `mean`; 0 if all were measured, NULL from one sample") \
  C(launches, Int, Row, "Launches of the class") \
  C(measured, Int, Row, "Launches measured") \
  C(device, Device, Shape, "The GPU on which they were measured; NULL if on several")
WARPGLASS_TABLE(KernelMetrics, 50, "kernel_metrics", 0, WARPGLASS_KERNEL_METRICS,
                "Hardware counters of each launch class in each file, estimated from the launches measured");

#define WARPGLASS_GPU_METRICS(C) \
  C(start_ns, Time, Row, "Start") \
  C(end_ns, Time, Row, "End") \
  C(device, Device, Shape, "The GPU") \
  C(sm_active_ns, Int, Row, "Time for which an SM had a warp, on average over all SMs") \
  C(tensor_active_ns, Int, Row, "Time for which its tensor cores were busy, likewise") \
  C(dram_read_bytes, Int, Row, "Read from device memory") \
  C(dram_write_bytes, Int, Row, "Written to device memory") \
  C(pcie_read_bytes, Int, Row, "Received by the GPU over PCIe, protocol included") \
  C(pcie_write_bytes, Int, Row, "Sent by the GPU over PCIe, protocol included") \
  C(nvlink_receive_bytes, Int, Row, "Received over NVLink, protocol included") \
  C(nvlink_send_bytes, Int, Row, "Sent over NVLink, protocol included")
WARPGLASS_TABLE(GpuMetrics, 53, "gpu_metrics", 0, WARPGLASS_GPU_METRICS,
                "Samples of each whole GPU, other processes' work included. A counter that it lacks is NULL");

#define WARPGLASS_REQUESTED_METRICS(C) \
  C(metric, Text, Row, "Metric name") \
  C(device, Device, Row, "The GPU, for a metric that it lacks; otherwise NULL") \
  C(formula, Text, Row, "For one of nvprof's names, the counters that it is computed from") \
  C(by_name, Int, Row, "1 if it was named in `--metrics`") \
  C(unavailable, Text, Row, "Why it has no values, or NULL")
WARPGLASS_TABLE(RequestedMetrics, 8, "requested_metrics", 2, WARPGLASS_REQUESTED_METRICS,
                "Metrics that were asked for by name, and those that could not be had");

// clang-format on

}  // namespace warpglass::report
