#include "record/drain/gpu_work.h"

#include <algorithm>

#include "base/demangle.h"
#include "report/derived.h"

namespace warpglass::record {
namespace {

constexpr size_t kMaxHeld = 250'000;
constexpr size_t kMaxWaiting = 250'000;
// A call that blocks is reported only when it returns, which can be long after some of its work.
constexpr int64_t kWaitForCallNs = kSecond;

}  // namespace

void GpuWorkLog::name_kernel(uint64_t id, std::string_view mangled) {
  const std::string symbol(mangled);
  kernel_names_[id] = std::make_shared<const KernelName>(KernelName{demangle(symbol), symbol});
}

void GpuWorkLog::node_created(uint64_t node, Origin origin) {
  nccl_.node_created(origin.scope);
  if (origin.scope || origin.stack != 0) {
    node_origins_[node] = std::move(origin);
  } else {
    node_origins_.erase(node);
  }
}

void GpuWorkLog::node_cloned(uint64_t node, uint64_t original) {
  const auto found = node_origins_.find(original);
  node_created(node, found == node_origins_.end() ? Origin() : found->second);
}

void GpuWorkLog::node_destroyed(uint64_t node, int64_t time) {
  if (node_origins_.contains(node)) destroyed_nodes_.emplace_back(time, node);
}

void GpuWorkLog::add(const Record& record) {
  const spool::GpuWork work = std::visit([](const auto& event) { return event.work; }, record);
  Pending& pending = new_.emplace_back(Pending{record, context_.widen(work.correlation), work.start});
  const auto* kernel = std::get_if<spool::Kernel>(&record);
  if (kernel != nullptr) pending.name = kernel_names_[kernel->name];
  if (kernel != nullptr && work.graph == 0) calls_.audit().reported(pending.correlation);
  pending.held = measurements_.is_held_call(work.correlation);
  if (!pending.held) return;
  if (kernel != nullptr) pending.claim = measurements_.claim_for(*kernel);
  const auto name = kernel != nullptr ? std::optional(kernel->name) : std::nullopt;
  std::visit([&](auto& event) { measurements_.restore_graph(event.work, name); }, pending.record);
}

bool GpuWorkLog::try_write(const Pending& pending, bool without_call) {
  const Launch* launch = calls_.find(pending.correlation);
  if (launch == nullptr && !without_call) return false;
  std::visit([&](const auto& event) { write(event, pending, launch); }, pending.record);
  return true;
}

void GpuWorkLog::write_new() {
  for (Pending& pending : new_) {
    if (!try_write(pending, false)) waiting_.push_back(std::move(pending));
  }
  new_.clear();
  if (waiting_.size() > kMaxWaiting) give_up_waiting(waiting_[waiting_.size() / 2].start + 1);
}

void GpuWorkLog::give_up_waiting(int64_t time, bool held_calls_too) {
  std::erase_if(waiting_, [&](const Pending& pending) {
    return try_write(pending, pending.start < time && (held_calls_too || !pending.held));
  });
}

void GpuWorkLog::advance(int64_t complete, int64_t now) {
  write_new();
  give_up_waiting(complete - kWaitForCallNs, false);
  // A kernel that never ends holds the watermark back for ever, while other work goes on.
  const auto horizon = [&](size_t held) { return (held > kMaxHeld ? now : complete) - kWaitForCallNs; };
  projector_.advance(horizon(projector_.size()));
  nccl_.advance(horizon(nccl_.size()));
  for (const int64_t until = horizon(destroyed_nodes_.size());
       !destroyed_nodes_.empty() && destroyed_nodes_.front().first < until; destroyed_nodes_.pop_front()) {
    node_origins_.erase(destroyed_nodes_.front().second);
  }
}

template <class Row>
void GpuWorkLog::write_work(Row row, const spool::GpuWork& work, const Pending& pending, const Launch* launch) {
  saw_work_ = true;
  Window* window = context_.router.window_at(context_.process, launch != nullptr ? launch->start : work.start);
  if (window == nullptr) return;
  window->saw_gpu_work(launch != nullptr ? launch->end : work.start, work.start, work.end);

  constexpr bool kCanBeNode = requires { row.graph_node; };
  const bool is_node = kCanBeNode && work.graph != 0;
  const ScopeRef launch_scope = launch != nullptr ? launch->scope : nullptr;
  const auto node = is_node ? node_origins_.find(work.node) : node_origins_.end();
  const auto [capture_scope, capture_stack] = node == node_origins_.end() ? Origin() : node->second;
  const ScopeRef full_scope = stack_on(launch_scope, capture_scope);
  PlacedWork placed{work,         pending.correlation, context_.device(work.device),         *window->recording,
                    launch_scope, full_scope,          launch != nullptr ? launch->stack : 0};
  if constexpr (requires { row.name; }) placed.kernel = row.name;
  fill_gpu_work(row, placed, context_.process);
  row.stack = context_.stacks.id_in(*window->recording, capture_stack != 0 ? capture_stack : placed.launch_stack);
  if constexpr (kCanBeNode) {
    if (is_node && work.node != 0)
      row.graph_node = static_cast<int64_t>(work.node & 0xffffffff);  // the rest is the graph
    row.capture_range = innermost_id(capture_scope);
  }
  if constexpr (std::is_same_v<Row, report::Kernels::Row>) measurements_.count(row, pending.claim, *window->recording);
  if (work.graph != 0) measurements_.count_graph(work, *window->recording);
  window->recording->add(row);
  nccl_.add(placed);
  is_node ? projector_.add_graph_node(placed) : projector_.add(placed);
}

void GpuWorkLog::write(const spool::Kernel& kernel, const Pending& pending, const Launch* launch) {
  report::Kernels::Row row{.name = pending.name ? std::string_view(pending.name->demangled) : "(name lost)",
                           .grid_x = kernel.grid[0],
                           .grid_y = kernel.grid[1],
                           .grid_z = kernel.grid[2],
                           .block_x = kernel.block[0],
                           .block_y = kernel.block[1],
                           .block_z = kernel.block[2],
                           .registers = kernel.registers,
                           .shared_bytes = int64_t{kernel.static_shared_bytes} + kernel.dynamic_shared_bytes,
                           .dynamic_shared_bytes = kernel.dynamic_shared_bytes,
                           .shared_config_bytes = id_or_null(kernel.shared_config_bytes),
                           .local_bytes = kernel.local_bytes,
                           .cluster_x = kernel.cluster[0],
                           .cluster_y = kernel.cluster[1],
                           .cluster_z = kernel.cluster[2],
                           .cooperative = kernel.cooperative ? 1 : 0};
  measurements_.agree_registers(row, kernel.shared_config_bytes != spool::kNoId);
  row.class_ = report::launch_class(row);
  if (pending.name && pending.name->mangled != row.name) row.mangled_name = pending.name->mangled;
  write_work(row, kernel.work, pending, launch);
  if (kernel.work.graph == 0) calls_.forget(pending.correlation);
}

void GpuWorkLog::write(const spool::Copy& copy, const Pending& pending, const Launch* launch) {
  write_work(report::Copies::Row{.direction = word_for(copy.direction),
                                 .bytes = static_cast<int64_t>(copy.bytes),
                                 .source_memory = word_for(copy.source),
                                 .destination_memory = word_for(copy.destination),
                                 .source_device = context_.device(copy.source_device),
                                 .destination_device = context_.device(copy.destination_device)},
             copy.work, pending, launch);
}

void GpuWorkLog::write(const spool::Memset& fill, const Pending& pending, const Launch* launch) {
  write_work(
      report::Memsets::Row{
          .bytes = static_cast<int64_t>(fill.bytes), .value = fill.value, .memory = word_for(fill.memory)},
      fill.work, pending, launch);
}

void GpuWorkLog::write(const spool::WholeGraph& graph, const Pending& pending, const Launch* launch) {
  write_work(report::GraphLaunches::Row{}, graph.work, pending, launch);
}

}  // namespace warpglass::record
