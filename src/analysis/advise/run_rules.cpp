#include "analysis/advise/run_rules.h"

#include <fmt/core.h>

#include <array>

#include "base/units.h"

namespace warpglass::analysis::advise {
namespace {

// A fault of the loop must recur.
constexpr size_t kFewestRepeats = 3;
constexpr int64_t kTinyBytes = 64 << 10;
constexpr size_t kFewestTinyCopies = 4;
// A launch-bound run has this many launches, with little work of the host's between them.
constexpr size_t kFewestLaunches = 8;
constexpr double kLongestLaunchGapNs = 500e3;
constexpr double kLongestMeanLaunchGapNs = 150e3;
// A shorter gap between calls is the cost of making them.
constexpr double kShortestHostWorkNs = 100e3;
// What a blocking copy from or to pinned memory takes before the transfer, and again after it.
constexpr double kBlockingCallNs = 5e3;

using Nodes = std::vector<uint32_t>;

// Null unless the call gave the GPU work.
const Label* work_of(const Graph& graph, uint32_t call) {
  const uint32_t work = graph.nodes[call].partner;
  return work != 0 ? &graph.label(work) : nullptr;
}

bool waits(const Graph& graph, uint32_t node) { return graph.edges[graph.edges_end[node] - 1].reason == Reason::kWait; }

bool is_tiny_copy(const Label* work) {
  return work != nullptr && work->crosses_bus() && !work->in_graph && work->bytes <= kTinyBytes;
}

double covered(const Intervals& intervals, Span span) {
  return static_cast<double>(intervals.within(span.start, span.end));
}

Span span_of(const Node& node) { return {node.start, node.end}; }

// The host's work before a call, if no other rule has a name for it; otherwise 0.
double plain_gap(const Change& change, uint32_t call) {
  const Stretch& stretch = *change.graph.stretch;
  const Span gap = change.graph.gap_before(call);
  if (covered(stretch.loading, gap) > 0 || covered(stretch.cpu_paging, gap) > 0) return 0;
  return change.gap(call) - covered(stretch.communication->host_calls, gap);
}

// The work starts as soon as what it depends on has ended.
void close_up(Change& change, uint32_t work) {
  for (const uint32_t edge : change.graph.edges_of(work)) {
    const double lag = change.timing().lags[edge];
    if (lag > 0) change.lag(edge) = 0;
  }
}

// Calls `visit` with each run of calls that a CUDA graph could replace.
template <class Visit>
void for_each_launch_run(const Change& change, Visit visit) {
  const Graph& graph = change.graph;
  Nodes run;
  size_t launches = 0;
  double gaps = 0;
  const auto end_run = [&] {
    if (launches >= kFewestLaunches && gaps <= kLongestMeanLaunchGapNs * static_cast<double>(launches)) visit(run);
    run.clear();
    launches = 0;
    gaps = 0;
  };
  for (const uint32_t node : graph.steady_calls()) {
    const Kind kind = graph.label(node).kind;
    const Label* work = work_of(graph, node);
    const bool interrupts = kind == Kind::kSync || kind == Kind::kAllocate || kind == Kind::kFree ||
                            (work != nullptr && (work->in_graph || work->crosses_bus())) || waits(graph, node);
    if (interrupts || change.gap(node) > kLongestLaunchGapNs) end_run();
    if (interrupts) continue;
    if (!run.empty()) gaps += change.gap(node);
    launches += work != nullptr ? 1 : 0;
    run.push_back(node);
  }
  end_run();
}

void launch_as_graphs(Change& change) {
  const Graph& graph = change.graph;
  for_each_launch_run(change, [&](const Nodes& run) {
    for (const uint32_t call : run | std::views::drop(1)) {
      const double gap = std::max(plain_gap(change, call), 0.0);
      const double own = change.timing().durations[call] - covered(graph.stretch->loading, span_of(graph.nodes[call]));
      change.shorten_gap(call, gap);
      change.shorten(call, own);
      const uint32_t work = graph.nodes[call].partner;
      if (work == 0) continue;
      change.blame(work, gap + std::max(own, 0.0));
      change.amount += change.timing().durations[work];
      if (change.timing().durations[work] < gap + own) close_up(change, work);
    }
  });
}

void join_tiny_copies(Change& change) {
  const Graph& graph = change.graph;
  if (std::ranges::none_of(graph.stretch->labels, [](const Label& label) { return is_tiny_copy(&label); })) return;
  Nodes run;  // of calls: copies in one direction, and the waits for them
  size_t copies = 0;
  const auto end_run = [&] {
    for (const uint32_t call : run | std::views::drop(copies >= kFewestTinyCopies ? 1 : run.size())) {
      const double host_ns = change.gap(call) + change.timing().durations[call];
      change.shorten_gap(call, change.gap(call));
      change.duration(call) = 0;
      if (call != run.back()) change.cut(call, Reason::kWait);
      const uint32_t copy = graph.nodes[call].partner;
      if (copy == 0) continue;
      const auto bytes = static_cast<double>(graph.label(copy).bytes);
      change.blame(copy, std::max(host_ns, change.timing().durations[copy]));
      change.amount += bytes;
      change.duration(copy) = std::min(change.timing().durations[copy], bytes / graph.label(copy).bus_bytes_per_ns);
      close_up(change, copy);
    }
    run.clear();
    copies = 0;
  };
  for (const uint32_t node : graph.steady_calls()) {
    const Label* work = work_of(graph, node);
    const bool fits =
        work == nullptr || (is_tiny_copy(work) && (run.empty() || work->name == work_of(graph, run[0])->name));
    if (!run.empty() && (!fits || change.gap(node) > kShortestHostWorkNs)) end_run();
    if (is_tiny_copy(work)) ++copies;
    if (copies > 0) run.push_back(node);
  }
  end_run();
}

void pin_memory(Change& change) {
  const Graph& graph = change.graph;
  if (std::ranges::none_of(graph.stretch->labels, &Label::pageable)) return;
  for (const uint32_t node : graph.steady_work()) {
    const Label& copy = graph.label(node);
    if (!copy.crosses_bus() || !copy.pageable || copy.bytes <= kTinyBytes) continue;
    const double taken = change.timing().durations[node];
    const double pinned_ns = static_cast<double>(copy.bytes) / copy.bus_bytes_per_ns;
    if (taken <= pinned_ns) continue;
    change.blame(node, taken);
    change.amount += static_cast<double>(copy.bytes);
    change.duration(node) = pinned_ns;
    // The driver stages data before an upload starts, and after a download ends.
    const uint32_t launch = graph.first_edge(node);
    change.lag(launch) = std::min(change.timing().lags[launch], kBlockingCallNs);
    const uint32_t returns = node + 1;
    if (returns == graph.nodes.size() || graph.labels[returns] != graph.labels[node - 1] || !waits(graph, returns)) {
      continue;
    }
    change.lag(graph.edges_end[returns] - 1) = 0;
    change.duration(returns) = std::min(change.timing().durations[returns], kBlockingCallNs);
  }
}

void leave_default_stream(Change& change) {
  const Graph& graph = change.graph;
  change.adds_overlap = true;
  for (const uint32_t node : graph.steady_work()) {
    const uint32_t edge = graph.edges_end[node] - 1;
    const Reason reason = graph.edges[edge].reason;
    if (reason != Reason::kDefaultWaits && reason != Reason::kWaitsForDefault) continue;
    change.lag(edge) = Timing::kCut;
    const uint32_t culprit = reason == Reason::kDefaultWaits ? node : graph.edges[edge].from;
    change.blame(culprit, change.timing().durations[culprit]);
  }
}

void overlap_copies(Change& change) {
  const Graph& graph = change.graph;
  Nodes copies;
  bool computes = false;
  for (const uint32_t node : graph.steady_work()) {
    const Label& work = graph.label(node);
    if (work.crosses_bus() && work.bytes > kTinyBytes) copies.push_back(node);
    computes |= work.computes();
  }
  if (copies.size() < kFewestRepeats || !computes) return;
  change.adds_overlap = true;
  for (const uint32_t node : copies) {
    const double taken = change.timing().durations[node];
    change.blame(node, taken);
    change.amount += static_cast<double>(graph.label(node).bytes);
    change.ramp_ns += 2 * taken / static_cast<double>(copies.size());
    change.duration(node) = 0;
  }
}

// The waits that follow only small downloads, or else those that follow none.
Nodes waits_after(const Graph& graph, bool follow_small_downloads) {
  Nodes found;
  int64_t downloaded = -1;  // the largest, in bytes
  for (const uint32_t node : graph.steady()) {
    const Label& label = graph.label(node);
    if (label.to_host) downloaded = std::max(downloaded, label.bytes);
    if (label.on_gpu() || label.kind == Kind::kFree || !waits(graph, node) || node > graph.work.back()) continue;
    if (follow_small_downloads ? downloaded >= 0 && downloaded <= kTinyBytes
                               : label.kind == Kind::kSync && downloaded < 0)
      found.push_back(node);
    // PyTorch follows a blocking copy with a wait of its own, which is a part of the same read.
    const bool more_follow = node + 1 < graph.nodes.size() && graph.label(node + 1).kind == Kind::kSync;
    if (!more_follow) downloaded = -1;
  }
  return found;
}

void stop_waiting(Change& change, const Nodes& calls) {
  if (calls.size() < kFewestRepeats) return;
  change.adds_overlap = true;
  for (const uint32_t call : calls) {
    const Graph& graph = change.graph;
    const Span blocked{graph.gap_before(call).end, graph.nodes[call].end};
    change.blame(call,
                 static_cast<double>(blocked.end - blocked.start - graph.stretch->foreign(blocked.start, blocked.end)));
    change.cut(call, Reason::kWait);
    change.duration(call) = 0;
  }
}

void drop_needless_syncs(Change& change) {
  const Stretch& stretch = *change.graph.stretch;
  // Through managed memory or MPI, the host may use results with no copy to show for it.
  if (stretch.cpu_paging.empty() && stretch.communication->host_calls.empty())
    stop_waiting(change, waits_after(change.graph, false));
}

void read_back_later(Change& change) {
  if (std::ranges::any_of(change.graph.stretch->labels, &Label::to_host))
    stop_waiting(change, waits_after(change.graph, true));
}

void reuse_memory(Change& change) {
  constexpr double kLongestUsualAllocationNs = 100e6;
  const Graph& graph = change.graph;
  if (std::ranges::count(graph.stretch->labels, Kind::kFree, &Label::kind) == 0) return;
  Nodes calls;
  size_t frees = 0;
  for (const uint32_t node : graph.steady_calls()) {
    const Kind kind = graph.label(node).kind;
    if (kind == Kind::kAllocate || kind == Kind::kFree) calls.push_back(node);
    frees += kind == Kind::kFree ? 1 : 0;
  }
  if (frees < kFewestRepeats || calls.size() - frees < kFewestRepeats) return;
  change.adds_overlap = true;
  // A call that takes far longer than its like is starting a library, which no pool would spare.
  std::vector<double> durations;
  for (const uint32_t call : calls) durations.push_back(change.timing().durations[call]);
  std::ranges::sort(durations);
  const double longest = std::max(kLongestUsualAllocationNs, 100 * durations[durations.size() / 2]);
  for (const uint32_t call : calls) {
    if (change.timing().durations[call] > longest) continue;
    change.amount += graph.label(call).kind == Kind::kFree ? 1 : 0;
    change.blame(call, change.timing().durations[call]);
    change.duration(call) = 0;
    change.cut(call, Reason::kWait);
  }
}

void feed_in_time(Change& change) {
  const Graph& graph = change.graph;
  Nodes late;
  for (const uint32_t node : graph.steady_calls()) {
    if (change.gap(node) >= kShortestHostWorkNs) late.push_back(node);
  }
  if (late.empty()) return;
  std::vector<bool> is_launching(graph.nodes.size());
  for_each_launch_run(change, [&](const Nodes& run) {
    for (const uint32_t call : run | std::views::drop(1)) is_launching[call] = true;
  });
  for (const uint32_t node : late) {
    if (is_launching[node]) continue;
    const double gap = plain_gap(change, node);
    if (gap < kShortestHostWorkNs) continue;
    change.blame(graph.nodes[node].partner == 0 ? node : graph.nodes[node].partner, gap);
    change.shorten_gap(node, gap);
  }
}

// Takes the intervals out of the host's time, in calls and between them.
void spare_host(Change& change, const Intervals& intervals, bool whole_gaps) {
  const Graph& graph = change.graph;
  if (intervals.empty()) return;
  for (const uint32_t node : graph.steady_calls()) {
    const double touched = covered(intervals, graph.gap_before(node));
    const double before = whole_gaps && touched > 0 ? change.gap(node) : std::min(touched, change.gap(node));
    const double inside = std::min(covered(intervals, span_of(graph.nodes[node])), change.timing().durations[node]);
    if (before <= 0 && inside <= 0) continue;
    change.blame(graph.nodes[node].partner == 0 ? node : graph.nodes[node].partner, std::max(before, 0.0) + inside);
    change.shorten_gap(node, before);
    change.shorten(node, inside);
  }
}

// Of compiling, by NVRTC, Triton or the driver, the records may show only the load that ends it.
void load_early(Change& change) { spare_host(change, change.graph.stretch->loading, true); }

void keep_pages_in_place(Change& change) {
  const Graph& graph = change.graph;
  const Stretch& stretch = *graph.stretch;
  size_t turns = 0;  // how often the traffic turned back to the host
  bool to_host = true;
  for (const Migration& migration : stretch.migrations) {
    if (migration.time < graph.nodes[graph.first].start) continue;
    change.amount += static_cast<double>(migration.bytes);
    turns += migration.to_host && !to_host ? 1 : 0;
    to_host = migration.to_host;
  }
  if (turns < kFewestRepeats) return;
  spare_host(change, stretch.cpu_paging, false);
  for (const uint32_t node : graph.steady_work()) {
    const double paging = covered(stretch.gpu_paging, span_of(graph.nodes[node]));
    if (!graph.label(node).computes() || paging <= 0) continue;
    change.blame(node, paging);
    change.shorten(node, paging);
  }
}

void run_at_full_clock(Change& change) {
  const Graph& graph = change.graph;
  for (const auto& [device, samples] : graph.stretch->clocks) {
    if (std::ranges::min(samples, {}, &ClockSample::of_peak).of_peak >= 1) continue;
    for (const uint32_t node : graph.steady_work()) {
      if (!graph.label(node).computes() || graph.label(node).device != device) continue;
      const auto next = std::ranges::upper_bound(samples, graph.nodes[node].start, {}, &ClockSample::time);
      if (next == samples.begin() || std::prev(next)->of_peak >= 1) continue;
      const double taken = change.timing().durations[node];
      change.blame(node, taken);
      change.amount += taken * std::prev(next)->of_peak;
      change.remark = std::prev(next)->reason;
      change.duration(node) *= std::prev(next)->of_peak;
    }
  }
}

std::string count(const Effect& effect, std::string_view one, std::string_view many = {}) {
  return counted(effect.count, one, many);
}
std::string time(const Effect& effect) { return format_duration(effect.ns); }
double each(double total, const Effect& effect) {
  return total / static_cast<double>(std::max<int64_t>(effect.count, 1));
}

constexpr auto kRules = std::to_array<RunRule>({
    {.id = "launch_bound",
     .title = "Launch-bound",
     .try_fix = launch_as_graphs,
     .evidence =
         [](const Effect& e) {
           return fmt::format("{} in close succession cost the host {} each, and keep the GPU busy for {} each.",
                              count(e, "launch", "launches"), format_duration(each(e.ns, e)),
                              format_duration(each(e.amount, e)));
         },
     .advice =
         "Capture them in a CUDA graph, or fuse small kernels. In PyTorch, try torch.compile(mode=\"reduce-overhead\") "
         "or a larger batch.",
     // Any program is bound by launches for a moment after each wait.
     .least_share = 0.05,
     .speeds_host_only = true},
    {.id = "tiny_copies",
     .title = "Tiny copies",
     .try_fix = join_tiny_copies,
     .evidence =
         [](const Effect& e) {
           return fmt::format("{} of {} on average each follow another, and cost {} each.", count(e, "copy", "copies"),
                              format_bytes(each(e.amount, e)), format_duration(each(e.ns, e)));
         },
     .advice = "Pack the data into one buffer and copy that once, or use cudaMemcpy2DAsync for rows."},
    {.id = "pageable_copies",
     .title = "Copies of pageable memory",
     .try_fix = pin_memory,
     .evidence =
         [](const Effect& e) {
           return fmt::format("{} moved {} at {}/s, through the driver's staging buffer.", count(e, "copy", "copies"),
                              format_bytes(e.amount), format_bytes(1e9 * e.amount / e.ns));
         },
     .advice = "Allocate the host's buffer with cudaMallocHost, or pin it with cudaHostRegister. In PyTorch, use "
               "pin_memory=True."},
    {.id = "default_stream",
     .title = "The default stream serialises the others",
     .try_fix = leave_default_stream,
     .evidence =
         [](const Effect& e) {
           return fmt::format("Work in the default stream waited for other streams, or they for it, {}.",
                              count(e, "time"));
         },
     .advice = "If that work is independent, give it a stream, create streams with cudaStreamNonBlocking, or compile "
               "with --default-stream "
               "per-thread."},
    {.id = "copy_overlap",
     .title = "Copies could overlap kernels",
     .try_fix = overlap_copies,
     .evidence =
         [](const Effect& e) {
           return fmt::format("{} of {} in all took {}, while kernels waited.", count(e, "copy", "copies"),
                              format_bytes(e.amount), time(e));
         },
     .advice =
         "Keep several buffers in pinned memory, each with its own stream and cudaMemcpyAsync, so that one is copied "
         "while another is computed.",
     .after = "default_stream"},
    {.id = "needless_sync",
     .title = "Needless synchronisation",
     .try_fix = drop_needless_syncs,
     .evidence =
         [](const Effect& e) {
           return fmt::format("{} blocked the host for {}, with nothing copied back for it to read.", count(e, "call"),
                              time(e));
         },
     .advice = "Remove them, unless they guard a host buffer or a timer; order streams with cudaStreamWaitEvent. In "
               "PyTorch, upload with non_blocking=True."},
    {.id = "read_back",
     .title = "Waiting for small results",
     .try_fix = read_back_later,
     .evidence =
         [](const Effect& e) {
           return fmt::format("{} blocked the host for {}, to read at most {} each.", count(e, "call"), time(e),
                              format_bytes(kTinyBytes));
         },
     .advice =
         "Keep the value on the GPU, or read it every few steps or a step late. In PyTorch, look for .item(), .cpu() "
         "and tensors in an if."},
    {.id = "allocation",
     .title = "Allocation in the loop",
     .try_fix = reuse_memory,
     .evidence =
         [](const Effect& e) {
           const auto frees = static_cast<int64_t>(e.amount);
           return fmt::format("{} and {} take {}, and a free also waits for the GPU.",
                              counted(e.count - frees, "allocation"), counted(frees, "free"), time(e));
         },
     .advice = "Allocate once before the loop, or from a pool with cudaMallocAsync."},
    {.id = "starved",
     .title = "The GPU is starved",
     .try_fix = feed_in_time,
     .evidence =
         [](const Effect& e) {
           return fmt::format(
               "The host went without a CUDA call for {} on average, {}; the place is that of the next call.",
               format_duration(each(e.ns, e)), count(e, "time"));
         },
     .advice = "Make that host code faster, or run it ahead of time on other threads. If it is PyTorch's DataLoader, "
               "give that more workers.",
     .after = "needless_sync",
     .speeds_host_only = true},
    {.id = "unified_memory",
     .title = "Unified memory thrashes",
     .try_fix = keep_pages_in_place,
     .evidence =
         [](const Effect& e) {
           return fmt::format(
               "Page faults moved {} to and fro, and held up kernels and the host for {}. Tracing slows faults, so the "
               "saving may be too high.",
               format_bytes(e.amount), time(e));
         },
     .advice =
         "Keep the data on one side: do the host's part in a kernel, or copy just what the host needs. Failing that, "
         "use cudaMemPrefetchAsync."},
    {.id = "late_compilation",
     .title = "Late compilation or module loading",
     .try_fix = load_early,
     .evidence =
         [](const Effect& e) {
           return fmt::format(
               "Code was loaded {} after the warm-up. With the host's work around that, such as compiling, it "
               "took {}.",
               count(e, "time"), time(e));
         },
     .advice =
         "Build for this GPU's architecture, pass changing constants as parameters, and run each kernel once in the "
         "warm-up or set CUDA_MODULE_LOADING=EAGER."},
    {.id = "throttling",
     .title = "The GPU is throttled",
     .try_fix = run_at_full_clock,
     .evidence =
         [](const Effect& e) {
           return fmt::format(
               "Kernels ran for {} at {:.0f}% of the peak clock, for the reason '{}'. The saving assumes that "
               "they are bound by that clock.",
               time(e), 100 * e.amount / e.ns, e.remark);
         },
     .advice = "Check the cooling and the power limit, with nvidia-smi -q -d PERFORMANCE,POWER,TEMPERATURE."},
});

}  // namespace

std::span<const RunRule> run_rules() { return kRules; }

}  // namespace warpglass::analysis::advise
