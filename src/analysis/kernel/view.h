// One kernel in depth: what `warpglass kernel` shows, which docs/kernel.md defines.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/kernel/occupancy_curves.h"
#include "analysis/kernel/readings.h"
#include "analysis/kernel/verdict.h"
#include "report/warnings.h"

namespace warpglass::analysis {

// A class, or a launch, and the run that it belongs to.
struct Subject {
  const RunKernels* run = nullptr;
  const LaunchClass* group = nullptr;
};

struct FigureView {
  const metrics::Figure* figure;
  Reading reading;
  Reading baseline;
};

struct SectionView {
  const metrics::Section* section;
  bool collected = false;  // else it holds at most what the timeline or other sections give
  std::vector<FigureView> figures;
};

struct MetricView {
  MetricReading metric;
  Reading baseline;
};

struct ViewRequest {
  std::vector<const metrics::Section*> sections;
  std::vector<std::string> metrics;
  bool recorded_metrics = false;  // also those asked for by name when recording, and those that no section shows
};

// It points into the runs and the catalog.
struct KernelView {
  Subject subject;
  std::optional<Subject> baseline;
  Verdict verdict;
  std::vector<SectionView> sections;
  std::vector<MetricView> metrics;
  std::string occupancy_limiter;  // see Occupancy
  std::vector<OccupancyCurve> occupancy_curves;
  std::vector<report::Warning> caveats;
};

KernelView view_kernel(Subject subject, std::optional<Subject> baseline, const metrics::Catalog& catalog,
                       const ViewRequest& request);

// If the clocks differ enough to matter. One that is not known is 0.
std::optional<report::Warning> clock_caveat(double hz, double baseline_hz);

// The option of `record` that collects a section.
std::string option_that_collects(const metrics::Section& section);

}  // namespace warpglass::analysis
