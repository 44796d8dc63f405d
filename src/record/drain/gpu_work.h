#pragma once

#include <deque>
#include <memory>
#include <unordered_map>
#include <variant>
#include <vector>

#include "record/counters/measurement_log.h"
#include "record/drain/call_log.h"
#include "record/drain/nccl_log.h"
#include "record/drain/projector.h"

namespace warpglass::record {

// Holds each of CUPTI's records until its call is known, which says what ranges and which window it belongs to, and
// then writes it.
class GpuWorkLog {
 public:
  using Record = std::variant<spool::Kernel, spool::Copy, spool::Memset, spool::WholeGraph>;

  GpuWorkLog(ProcessContext& context, CallLog& calls, MeasurementLog& measurements)
      : context_(context), calls_(calls), measurements_(measurements), projector_(context), nccl_(context) {}

  void name_kernel(uint64_t id, std::string_view mangled);
  void forget_kernel_names() { kernel_names_.clear(); }

  // Where a graph's node was captured.
  struct Origin {
    ScopeRef scope;
    uint64_t stack = 0;
  };
  void node_created(uint64_t node, Origin origin);
  void node_cloned(uint64_t node, uint64_t original);
  void node_destroyed(uint64_t node, int64_t time);

  void add(const Record& record);
  // Writes the records added since the last call whose calls have been logged.
  void write_new();

  // Every record of work launched before `complete` has been added.
  void advance(int64_t complete, int64_t now);
  // Stops waiting for the calls of work that started before `time`.
  void give_up_waiting(int64_t time, bool held_calls_too = true);

  Projector& projector() { return projector_; }
  NcclLog& nccl() { return nccl_; }
  bool saw_work() const { return saw_work_; }

 private:
  struct KernelName {
    std::string demangled;
    std::string mangled;
  };
  struct Pending {
    Record record;
    int64_t correlation;
    int64_t start;
    std::shared_ptr<const KernelName> name;
    std::optional<spool::Chosen> claim;
    bool held;  // its call returns only when measuring is done
  };

  bool try_write(const Pending& pending, bool without_call);
  template <class Row>
  void write_work(Row row, const spool::GpuWork& work, const Pending& pending, const Launch* launch);
  void write(const spool::Kernel& kernel, const Pending& pending, const Launch* launch);
  void write(const spool::Copy& copy, const Pending& pending, const Launch* launch);
  void write(const spool::Memset& fill, const Pending& pending, const Launch* launch);
  void write(const spool::WholeGraph& graph, const Pending& pending, const Launch* launch);

  ProcessContext& context_;
  CallLog& calls_;
  MeasurementLog& measurements_;
  Projector projector_;
  NcclLog nccl_;
  std::unordered_map<uint64_t, std::shared_ptr<const KernelName>> kernel_names_;
  std::unordered_map<uint64_t, Origin> node_origins_;
  std::deque<std::pair<int64_t, uint64_t>> destroyed_nodes_;  // with the time: their last records are still to come
  std::vector<Pending> new_;
  std::vector<Pending> waiting_;
  bool saw_work_ = false;
};

}  // namespace warpglass::record
