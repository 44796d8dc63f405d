#pragma once

#include <deque>
#include <optional>

#include "record/drain/context.h"

namespace warpglass::record {

// Joins one process's measurements to the rows of their launches, which may come before or after them.
class MeasurementLog {
 public:
  explicit MeasurementLog(ProcessContext& context) : context_(context) {}

  void add(const spool::Chosen& chosen, std::string_view text);
  void add(const spool::Measured& measured, std::string_view text);
  void add(const spool::NodeUnrolled& node, std::string_view text);
  void add(const spool::Holding& holding, std::string_view kernel);
  void add(const spool::CountersMissing& missing, std::string_view text);
  void add(const spool::GpuMetrics& sample, std::string_view text);

  // For each record, in the order of their arrival. The first gives the nodes of an unrolled graph their graph back.
  void restore_graph(spool::GpuWork& work, std::optional<uint64_t> kernel_name);
  std::optional<spool::Chosen> claim_for(const spool::Kernel& kernel);
  // A call that is held is reported long after its work.
  bool is_held_call(uint32_t correlation) const;

  // The driver, which is asked about a launch that was not traced, leaves out the registers that its own routines (such
  // as assert) need. So that a class does not split, the launches of a shape all get the count of its first.
  void agree_registers(report::Kernels::Row& row, bool traced);

  // For each kernel's row, before it is written; and for each piece of a graph's work.
  void count(report::Kernels::Row& row, const std::optional<spool::Chosen>& claim, Recording& recording);
  void count_graph(const spool::GpuWork& work, const Recording& recording);

  struct Held {
    std::string kernel;  // mangled; empty for a whole graph
    int64_t since;
    int64_t usual_ns;
  };
  const std::optional<Held>& held() const { return held_; }

 private:
  struct Joining {
    std::optional<CounterBook::Subject> subject;
    std::optional<spool::Measured> measured;
    std::vector<double> values;
  };
  struct HeldCall {
    uint32_t graph = 0;
    std::map<uint64_t, std::deque<uint64_t>> nodes;  // by kernel name
    std::deque<spool::Chosen> claims;
  };

  HeldCall& held_call(uint32_t correlation);
  void join(uint64_t serial);

  ProcessContext& context_;
  std::map<uint64_t, Joining> joining_;
  std::unordered_map<uint32_t, HeldCall> held_calls_;
  std::deque<uint32_t> held_order_;
  std::unordered_map<uint32_t, uint32_t> last_launch_of_graph_;
  std::unordered_map<int64_t, std::pair<int64_t, bool>> first_registers_;  // by shape, and whether it was traced
  std::optional<Held> held_;
};

}  // namespace warpglass::record
