// The tables that only other profilers' files fill. The rules of tables.h hold here too.
#pragma once

#include "report/schema.h"

namespace warpglass::report {

// clang-format off

#define WARPGLASS_IMPORTS(C) \
  C(file, Text, Row, "Its path, as it was given") \
  C(format, Text, Row, "`chrome`, `nsys`, `nvprof`, `nvprof_text`, `ncu` or `otf2`") \
  C(producer, Text, Row, "The program that wrote it, where the file says") \
  C(start_ns, Time, Row, "Its first event") \
  C(end_ns, Time, Row, "The end of its last") \
  C(rank, Int, Row, "The rank, if the file holds one") \
  C(world_size, Int, Row, "Ranks in the whole job")
WARPGLASS_TABLE(Imports, 13, "imports", 1, WARPGLASS_IMPORTS, "One row for each imported file");

#define WARPGLASS_GPU_ANNOTATIONS(C) \
  C(start_ns, Time, Row, "Start") \
  C(end_ns, Time, Row, "End") \
  C(name, Text, Shape, "Its name") \
  C(track, Text, Shape, "Its category in a Kineto trace; otherwise the name of its track") \
  C(process, Process, Shape, "Its process") \
  C(device, Device, Shape, "The GPU") \
  C(stream, Int, Shape, "The stream, if it was drawn on one")
WARPGLASS_TABLE(GpuAnnotations, 80, "gpu_annotations", 0, WARPGLASS_GPU_ANNOTATIONS,
                "Spans that another profiler drew on a GPU's tracks, and that are not work");

#define WARPGLASS_COUNTER_SAMPLES(C) \
  C(start_ns, Time, Row, "Its time") \
  C(name, Text, Shape, "The counter") \
  C(unit, Text, Shape, "Its unit") \
  C(value, Real, Row, "Its value") \
  C(process, Process, Shape, "Its process") \
  C(thread, Int, Shape, "The thread that it was read on")
WARPGLASS_TABLE(CounterSamples, 81, "counter_samples", 0, WARPGLASS_COUNTER_SAMPLES,
                "Values over time from an imported trace: OTF2's metrics and Chrome's counters");

#define WARPGLASS_PRINTED_METRICS(C) \
  C(measurement, Id, Row, "As in `launch_metrics`; NULL for a mean over launches") \
  C(name, Text, Shape, "Kernel name") \
  C(section, Text, Shape, "The section") \
  C(label, Text, Shape, "The name of the metric or rule") \
  C(unit, Text, Shape, "The unit") \
  C(text, Text, Row, "The value, or the rule's advice") \
  C(metric, Text, Shape, "Its name in `kernel_metrics`; NULL if it is not a number") \
  C(rule_type, Text, Shape, "For a rule, its type, such as `OPT`")
WARPGLASS_TABLE(PrintedMetrics, 82, "printed_metrics", 0, WARPGLASS_PRINTED_METRICS,
                "The metrics and advice in an imported CSV file or log, as they were printed");

// clang-format on

}  // namespace warpglass::report
