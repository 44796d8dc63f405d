#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "record/drain/projector.h"
#include "report/rank_tables.h"

namespace warpglass::record {

// Makes rows of `collectives` from the NVTX ranges of NCCL's calls, and joins each to the kernels that carry it out.
// Those are launched by the call itself or, in a group, by its last ncclGroupEnd.
class NcclLog {
 public:
  explicit NcclLog(ProcessContext& context) : context_(context) {}

  // A range of NCCL's domain has been pushed, and is the scope's latest.
  void begun(const ScopeRef& scope);
  void node_created(const ScopeRef& scope);
  void add(const PlacedWork& placed);

  // All work launched before `complete` has been added.
  void advance(int64_t complete);
  void write_all(const Recording* recording);
  size_t size() const { return launchers_.size(); }

 private:
  struct Communicator {
    int64_t size = report::kNull;
    int64_t rank = report::kNull;
    int64_t device = report::kNull;  // its ordinal
    bool several_ranks_here = false;
    int64_t collectives = 0;
  };
  struct Operation {
    RangeRef call;
    std::string name;
    std::string group_name;
    int64_t device;
    report::Collectives::Row row;
  };
  // What NCCL's kernels of one launch, or one replay of a graph, did on one device.
  struct Run {
    report::Collectives::Row row;
    Path path;
    Recording* recording;
  };
  struct Launcher {
    RangeRef range;
    std::vector<Operation> operations;
    bool captured = false;
    std::map<std::pair<int64_t, int64_t>, Run> runs;  // by a replay's correlation or else 0, and device
  };
  struct Group {
    int depth = 0;
    std::vector<Operation> operations;
  };

  void read_new_communicators();
  Operation describe(const RangeRef& call, std::string name);
  Launcher* launcher_in(const ScopeRef& scope);
  void write(const Operation& operation, const Run& run, bool replayed) const;
  void write_as_call(const Operation& operation) const;
  void write(const Launcher& launcher) const;
  template <class Done>
  void write_where(Done done);

  ProcessContext& context_;
  std::vector<RangeRef> making_communicators_;
  std::unordered_map<uint64_t, Communicator> communicators_;  // by NCCL's hash, which all their ranks share
  std::unordered_map<int32_t, Group> groups_;                 // by thread
  std::map<int64_t, Launcher> launchers_;                     // by their range's id
};

}  // namespace warpglass::record
