// Hardware counters as samples to compare.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/compare/matching.h"
#include "analysis/kernel/readings.h"

namespace warpglass::analysis::compare {

// A figure of a section, or a metric by CUPTI's or nvprof's name.
struct Counter {
  std::string name;
  const metrics::Figure* figure = nullptr;
};

struct CounterValue {
  Reading reading;
  std::string unit;
  double stray = 0;  // what the GPU's own housekeeping may add to it

  Sample sample() const;
};

// For a mean launch of the kernels with these names, whatever their shapes. Nothing if none of them has it.
std::optional<CounterValue> read_counter(const RunKernels& run, std::span<const std::string> kernels,
                                         const Counter& counter, const metrics::Catalog& catalog);

struct CounterRow {
  std::string kernel;
  std::string baseline_kernel;
  std::string section;  // empty for a metric
  std::string name;
  std::string label;
  std::string unit;
  Reading before;  // the means of the runs, with their error bars
  Reading after;
  std::vector<Sample> samples_before;
  std::vector<Sample> samples_after;
  Change change;
};

struct CounterComparison {
  std::vector<CounterRow> rows;  // not yet judged
  std::vector<report::Warning> warnings;
};

// The counters that both sides have of the matched kernels: the figures of `sections`, and metrics that were named.
CounterComparison pair_counters(const Sides& sides, std::span<const Matched> kernels, const metrics::Catalog& catalog,
                                std::span<const metrics::Section* const> sections);

}  // namespace warpglass::analysis::compare
