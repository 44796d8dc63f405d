#include "record/counters/measurement_log.h"

#include <algorithm>
#include <utility>

#include "report/derived.h"
#include "spool/clock.h"

namespace warpglass::record {
namespace {

// Each measurement collects the records before it, so only the last few can be waited for.
constexpr size_t kMostRemembered = 4096;
constexpr size_t kMostShapes = 100'000;
constexpr int64_t kRegistersOfDriverRoutines = 32;

}  // namespace

MeasurementLog::HeldCall& MeasurementLog::held_call(uint32_t correlation) {
  if (!held_calls_.contains(correlation)) held_order_.push_back(correlation);
  if (held_order_.size() > kMostRemembered) {
    held_calls_.erase(held_order_.front());
    held_order_.pop_front();
  }
  return held_calls_[correlation];
}

void MeasurementLog::add(const spool::Chosen& chosen, std::string_view /*text*/) {
  held_call(chosen.correlation).claims.push_back(chosen);
}

void MeasurementLog::add(const spool::NodeUnrolled& node, std::string_view /*text*/) {
  HeldCall& call = held_call(node.correlation);
  call.graph = node.graph;
  call.nodes[node.name].push_back(node.node);
}

void MeasurementLog::add(const spool::Holding& holding, std::string_view kernel) {
  held_ = holding.held ? std::optional(Held{std::string(kernel), spool::now(), holding.usual_ns}) : std::nullopt;
}

void MeasurementLog::add(const spool::CountersMissing& missing, std::string_view text) {
  context_.run.counters.note_missing(context_.device(missing.device), spool::from_text<uint32_t>(text));
}

void MeasurementLog::add(const spool::GpuMetrics& sample, std::string_view /*text*/) {
  context_.run.counters.add(context_.process, context_.device(sample.device), sample);
}

void MeasurementLog::add(const spool::Measured& measured, std::string_view text) {
  Joining& joining = joining_[measured.serial];
  joining.measured = measured;
  joining.values = spool::from_text<double>(text);
  const Window* window = context_.router.window_at(context_.process, measured.start);
  if (measured.graph != 0 && window != nullptr) {
    joining.subject = {report::kNull,
                       whole_graph_name(measured.graph),
                       whole_graph_class(context_.process, measured.graph),
                       context_.process,
                       context_.device(measured.device),
                       context_.widen(measured.correlation),
                       1,
                       window->recording};
    window->recording->count_loss(
        report::kNull,
        {"graph_measured_whole",
         "some graphs were measured as a whole, not by kernel. In the timeline those launches "
         "have no kernels, and last longer than they would have",
         false},
        0);
  }
  join(measured.serial);
}

void MeasurementLog::join(uint64_t serial) {
  Joining& joining = joining_[serial];
  if (joining.subject && joining.measured) {
    if (!joining.values.empty())
      context_.run.counters.add(*joining.subject, *joining.measured, std::move(joining.values));
    joining_.erase(serial);
  }
  if (joining_.size() > kMostRemembered) joining_.erase(joining_.begin());
}

bool MeasurementLog::is_held_call(uint32_t correlation) const { return held_calls_.contains(correlation); }

void MeasurementLog::restore_graph(spool::GpuWork& work, std::optional<uint64_t> kernel_name) {
  const auto call = held_calls_.find(work.correlation);
  if (call == held_calls_.end() || work.graph != 0) return;
  work.graph = call->second.graph;
  const auto nodes = kernel_name ? call->second.nodes.find(*kernel_name) : call->second.nodes.end();
  if (nodes == call->second.nodes.end()) return;
  work.node = nodes->second.front();
  nodes->second.pop_front();
  if (nodes->second.empty()) call->second.nodes.erase(nodes);
}

std::optional<spool::Chosen> MeasurementLog::claim_for(const spool::Kernel& kernel) {
  const auto call = held_calls_.find(kernel.work.correlation);
  if (call == held_calls_.end()) return std::nullopt;
  std::deque<spool::Chosen>& claims = call->second.claims;
  const auto found = std::ranges::find(claims, kernel.name, &spool::Chosen::name);
  if (found == claims.end()) return std::nullopt;
  const spool::Chosen claim = *found;
  claims.erase(found);
  return claim;
}

void MeasurementLog::agree_registers(report::Kernels::Row& row, bool traced) {
  if (row.registers > kRegistersOfDriverRoutines || (held_calls_.empty() && !context_.run.counters.enabled())) return;
  if (first_registers_.size() > kMostShapes) first_registers_.clear();
  const int64_t own = std::exchange(row.registers, 0);
  const auto [registers, first_traced] =
      first_registers_.try_emplace(report::launch_class(row), own, traced).first->second;
  row.registers = first_traced == traced ? own : registers;
}

void MeasurementLog::count(report::Kernels::Row& row, const std::optional<spool::Chosen>& claim, Recording& recording) {
  CounterBook& book = context_.run.counters;
  if (book.enabled()) book.count_launch(recording, context_.process, row.class_, row.end_ns - row.start_ns);
  if (!claim) return;
  row.measured = claim->estimated ? 2 : 1;
  if (claim->estimated) {
    recording.count_loss(report::kNull,
                         {"durations_estimated",
                          "some launches could not be timed while they were measured, and are given the mean duration "
                          "of their class: those with `kernels.measured` = 2",
                          false},
                         0);
  }
  if (!claim->first) return;
  row.id = recording.take_id();
  joining_[claim->serial].subject = {
      row.id,          std::string(row.name),     row.class_, context_.process, row.device,
      row.correlation, row.end_ns - row.start_ns, &recording};
  join(claim->serial);
}

void MeasurementLog::count_graph(const spool::GpuWork& work, const Recording& recording) {
  CounterBook& book = context_.run.counters;
  if (!book.enabled() || std::exchange(last_launch_of_graph_[work.graph], work.correlation) == work.correlation) return;
  book.count_launch(recording, context_.process, whole_graph_class(context_.process, work.graph), 1);
}

}  // namespace warpglass::record
