#pragma once

#include <map>
#include <optional>

#include "formats/import/run/open_ranges.h"
#include "report/writer.h"

namespace warpglass::importer {

// Takes one process's events in order, and writes them as `record` would: each with the ranges that were open around
// it or its call, and with the rows of `gpu_ranges` and `graph_launches` that follow from that.
class ProcessSweep {
 public:
  struct Settings {
    int64_t process;
    int64_t time_shift;  // from its file's times to the run's
    bool collectives_on_gpu;
  };

  ProcessSweep(const Settings& settings, RowPool& rows, report::Writer& writer, int64_t& next_range);
  ProcessSweep(const ProcessSweep&) = delete;
  ProcessSweep& operator=(const ProcessSweep&) = delete;

  void add(const Event& event);
  void finish();

 private:
  struct GraphLaunch {
    report::GraphLaunches::Row row;
    Extent extent;
  };
  struct Thread {
    OpenRanges ranges;
    OpenRanges ranges_apart;
    Event outer_call;
    std::optional<GraphLaunch> graph_launch;  // if that is what its latest call was
  };

  template <class Row>
  void write(const Event& event, Thread& thread);
  void place(report::Ranges::Row& row, const Event& event, Thread& thread);
  void place(report::ApiCalls::Row& row, const Event& event, Thread& thread);
  template <class Row>
  void place(Row& row, const Event& event, Thread& thread);
  void end_graph_launch(Thread& thread);

  Settings settings_;
  RowPool& rows_;
  report::Writer& writer_;
  int64_t& next_range_;
  OpenRanges::Projections write_projection_;
  std::map<int64_t, Thread> threads_;
};

}  // namespace warpglass::importer
