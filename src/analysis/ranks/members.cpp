#include "analysis/ranks/members.h"

#include <algorithm>

#include "analysis/time_order.h"
#include "report/job/jobs.h"
#include "report/rank_list.h"

namespace warpglass::analysis::ranks {
namespace {

using namespace report;

std::string_view without_void(std::string_view name) { return name.substr(name.starts_with("void ") ? 5 : 0); }

// Whether a frame has a shape that passes the test, which sees that one column.
template <class Test>
bool any_shape(const Report& report, const FrameInfo& info, size_t column, Test test) {
  const auto frame = report.read(info, columns({column}));
  return frame && std::ranges::any_of(frame->values[column], [&](int64_t value) { return test(frame->text(value)); });
}

}  // namespace

bool is_collective_kernel(std::string_view name) {
  name = without_void(name);
  return name.starts_with("nccl") || name.starts_with("rccl") || name.starts_with("nvshmem");
}

Members::Members(const Report& report) : report_(report) {
  if (has_several_jobs(report)) return;  // their ranks have the same numbers; the report's warning says what to do
  std::unordered_map<int64_t, std::pair<size_t, size_t>> weights;  // by process: its collectives, and all its events
  for (const Table* table : {&Collectives::kTable, &Ranges::kTable, &ApiCalls::kTable, &Kernels::kTable,
                             &Copies::kTable, &Memsets::kTable}) {
    const size_t column = table->find("process");
    for (const FrameInfo& info : report.frames(*table)) {
      const int64_t process = info.bounds[column].min;
      if (info.rows == 0 || process == kNull) continue;
      frames_[{process, table->id}].push_back(&info);
      (table == &Collectives::kTable ? weights[process].first : weights[process].second) += info.rows;
    }
  }

  std::map<int64_t, Processes::Row> processes;
  for (const auto& [process, weight] : weights) processes[process].process = process;
  for (const Processes::Row& row : report.rows<Processes>()) {
    have_ranks_ |= is_rank(row.rank);
    if (is_rank(row.rank) || processes.contains(row.process)) processes[row.process] = row;
  }
  std::map<int64_t, std::vector<Processes::Row>> by_rank;
  for (const auto& [process, row] : processes) {
    if (!have_ranks_ || is_rank(row.rank)) by_rank[have_ranks_ ? row.rank : process].push_back(row);
  }
  for (auto& [rank, own] : by_rank) {
    std::ranges::stable_sort(own, std::greater(), [&](const Processes::Row& row) { return weights[row.process]; });
    by_rank_[rank] = by_process_[own.front().process] = size();
    members_.push_back({rank, std::move(own)});
  }
}

int32_t Members::of_rank(int64_t rank) const {
  const auto found = by_rank_.find(rank);
  return found == by_rank_.end() ? kNone : found->second;
}

int32_t Members::of_process(int64_t process) const {
  const auto found = by_process_.find(process);
  return found == by_process_.end() ? kNone : found->second;
}

Frames Members::frames(int64_t process, const Table& table) const {
  const auto found = frames_.find({process, table.id});
  return found == frames_.end() ? Frames() : found->second;
}

void Members::visit_collectives(int32_t member, const std::function<void(const Collectives::Row&)>& visit) const {
  const int64_t process = members_[member].process();
  Frames sources = frames(process, Collectives::kTable);
  const auto is_on_gpu = [](const FrameInfo* info) { return info->bounds[Collectives::device].min != kNull; };
  const size_t listed = sources.size();
  if (std::ranges::none_of(sources, is_on_gpu)) {
    for (const FrameInfo* info : frames(process, Kernels::kTable)) {
      if (any_shape(report_, *info, Kernels::name, is_collective_kernel)) sources.push_back(info);
    }
  }
  const bool from_kernels = sources.size() > listed;
  visit_in_time_order(report_, sources, [&](const std::shared_ptr<const Frame>& frame, size_t index) {
    if (frame->table == &Collectives::kTable) {
      const Collectives::Row row = frame->row<Collectives>(index);
      if (!from_kernels || row.library == "mpi") visit(row);  // any other is the call that launched such a kernel
      return true;
    }
    const std::string_view name = frame->text(frame->column(Kernels::name)[index]);
    if (!is_collective_kernel(name)) return true;
    const Kernels::Row kernel = frame->row<Kernels>(index);
    visit({.start_ns = kernel.start_ns,
           .end_ns = kernel.end_ns,
           .operation = without_void(name.substr(0, name.find('('))),
           .process = process,
           .device = std::max<int64_t>(kernel.device, 0)});
    return true;
  });
}

}  // namespace warpglass::analysis::ranks
