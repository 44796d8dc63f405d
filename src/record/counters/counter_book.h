#pragma once

#include <memory>
#include <span>

#include "record/counters/class_samples.h"
#include "record/output/router.h"
#include "report/counter_tables.h"
#include "spool/counter_events.h"

namespace warpglass::record {

// The counters of all processes of a run: stores each measurement, and ends each report with the estimates.
class CounterBook {
 public:
  CounterBook(const Options& options, Router& router);

  bool enabled() const { return columns_->counters() > 0; }

  // Every launch of a kernel, and of a graph, which is a class of its own.
  void count_launch(const Recording& recording, int64_t process, int64_t launch_class, int64_t duration_ns);

  struct Subject {
    int64_t kernel;
    std::string name;
    int64_t launch_class;
    int64_t process;
    int64_t device;
    int64_t correlation;
    int64_t duration_ns;
    Recording* recording;
  };
  void add(const Subject& subject, const spool::Measured& measured, std::vector<double> values);
  void add(int64_t process, int64_t device, const spool::GpuMetrics& sample);

  void note_missing(int64_t device, std::span<const uint32_t> counters);
  // It matters only if they never come free.
  void note_busy() { busy_ = true; }

  void finish(Recording& recording);

  // For the progress line.
  int64_t measurements() const { return measurements_; }
  int64_t classes_measured() const { return classes_measured_; }

 private:
  struct Contents {
    std::map<int64_t, ClassSamples> classes;
    bool has_counters = false;
    bool has_gpu_metrics = false;
  };

  const Options& options_;
  Router& router_;
  std::shared_ptr<const MetricColumns> columns_;
  std::map<const Recording*, Contents> contents_;
  bool busy_ = false;
  int64_t measurements_ = 0;
  int64_t classes_measured_ = 0;
};

// The name and the class of a graph that is measured as a whole.
std::string whole_graph_name(uint32_t graph);
int64_t whole_graph_class(int64_t process, uint32_t graph);

}  // namespace warpglass::record
