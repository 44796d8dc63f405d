#include "record/drain/projector.h"

#include <algorithm>

#include "report/cpu_tables.h"
#include "report/format.h"

namespace warpglass::record {

void Projector::Extent::add(const spool::GpuWork& work) {
  start = std::min(start, work.start);
  end = std::max(end, work.end);
  ++operations;
  busy = report::wrapping_add(busy, work.end - work.start);
}

Projector::Projection& Projector::project(const RangeRef& range, const PlacedWork& placed, Projections& projections) {
  Projection& projection = projections[{range->id, placed.device, &placed.recording}];
  if (!projection.range) projection = {range, &placed.recording, placed.device};
  projection.extent.add(placed.work);
  if (range.get() != placed.full_scope->working_operator()) return projection;
  projection.own.add(placed.work);
  if (!projection.own_path) projection.own_path = placed.full_scope->path();
  projection.used_tf32 |= range->annotation.call.described->precision == "fp32" && names_tf32_kernel(placed.kernel);
  return projection;
}

void Projector::add(const PlacedWork& placed) {
  for (const Scope* link = placed.launch_scope.get(); link != nullptr; link = link->outer().get()) {
    project(link->range(), placed, projections_);
  }
}

void Projector::add_graph_node(const PlacedWork& placed) {
  add(placed);
  const auto [entry, is_new] = graph_launches_.try_emplace(placed.correlation);
  GraphLaunch& launch = entry->second;
  if (is_new) {
    launch.scope = placed.launch_scope;
    launch.recording = &placed.recording;
    launch.row.stack = context_.stacks.id_in(placed.recording, placed.launch_stack);
  }
  // Branches run in streams of their own; the first node's is the one launched into.
  if (placed.work.start < launch.extent.start) fill_gpu_work(launch.row, placed, context_.process);
  launch.extent.add(placed.work);

  for (const Scope* link = placed.full_scope.get(); link != placed.launch_scope.get(); link = link->outer().get()) {
    const Range& range = *link->range();
    if (project(link->range(), placed, launch.captured).extent.operations > 1) continue;
    if (!context_.router.touches(placed.recording, context_.process, range.start, range.end) &&
        placed.recording.first_use_of_range(range.id)) {
      range.write(placed.recording, context_.stacks);
    }
  }
}

void Projector::write(const Projection& projection, int64_t correlation) const {
  const Range& range = *projection.range;
  const Extent& extent = projection.extent;
  projection.recording->add(report::GpuRanges::Row{
      extent.start, extent.end, range.annotation.name, range.annotation.domain, range.id, context_.process,
      projection.device, extent.operations, extent.busy, correlation, view_of(range.outer_path)});
  if (projection.own.operations > 0) write_operator(projection, correlation);
}

void Projector::write_operator(const Projection& projection, int64_t correlation) const {
  const OperatorCall& call = projection.range->annotation.call;
  report::GpuOperators::Row row{.start_ns = projection.own.start,
                                .end_ns = projection.own.end,
                                .name = call.described->name,
                                .range = projection.range->id,
                                .process = context_.process,
                                .device = projection.device,
                                .operations = projection.own.operations,
                                .busy_ns = projection.own.busy,
                                .derived_flop = call.described->flop,
                                .precision = projection.used_tf32 ? "tf32" : call.described->precision,
                                .correlation = correlation,
                                .range_path = view_of(projection.own_path)};
  call.fill(row);
  if (call.module != nullptr) row.module_class = call.module->detail;
  projection.recording->add(row);
}

void Projector::write(GraphLaunch& launch) const {
  launch.row.end_ns = launch.extent.end;
  launch.row.nodes = launch.extent.operations;
  launch.row.range_path = path_of(launch.scope);
  launch.recording->add(launch.row);
  for (const auto& [key, projection] : launch.captured) write(projection, launch.row.correlation);
}

// `done` takes a report and the last time at which work could have joined.
template <class Done>
void Projector::write_where(Done done) {
  std::erase_if(projections_, [&](const auto& entry) {
    const Projection& projection = entry.second;
    if (!done(projection.recording, projection.range->end)) return false;
    write(projection, report::kNull);
    return true;
  });
  for (auto entry = graph_launches_.begin(); entry != graph_launches_.end();) {
    const bool finished = done(entry->second.recording, entry->second.extent.end);
    if (finished) write(entry->second);
    entry = finished ? graph_launches_.erase(entry) : std::next(entry);
  }
}

void Projector::advance(int64_t complete) {
  if (std::exchange(complete_, complete) == complete) return;
  write_where([&](const Recording*, int64_t last) { return last < complete; });
}

void Projector::write_all(const Recording* recording) {
  write_where([&](const Recording* owner, int64_t) { return owner == recording; });
}

}  // namespace warpglass::record
