// Nsight Compute's sections, by the labels that it prints. The importer's table gives the metric behind each.
#include <array>
#include <set>

#include "analysis/filter.h"
#include "base/error.h"
#include "base/words.h"
#include "cli/fronts/ncu/ncu.h"
#include "formats/import/text/ncu_labels.h"
#include "metrics/names.h"

namespace warpglass::fronts::ncu {
namespace {

constexpr auto kSets = std::to_array<std::string_view>({"basic", "detailed", "full"});

constexpr auto kSections = std::to_array<Section>({
    {"SpeedOfLight", "GPU Speed Of Light Throughput", "basic", "speed_of_light",
     "DRAM Frequency;SM Frequency;Elapsed Cycles;Memory Throughput;DRAM Throughput;Duration;L1/TEX Cache Throughput;"
     "L2 Cache Throughput;SM Active Cycles;Compute (SM) Throughput"},
    {"SpeedOfLight_RooflineChart", "GPU Speed Of Light Roofline Chart", "detailed", "roofline", "",
     "sm__sass_thread_inst_executed_op_{f,d}fma_pred_on.sum.peak_sustained "
     "smsp__sass_thread_inst_executed_op_{fadd,fmul,ffma,dadd,dmul,dfma}_pred_on.sum.per_cycle_elapsed "
     "{sm,smsp,dram}__cycles_elapsed.avg.per_second dram__bytes.sum.{per_second,peak_sustained}"},
    {"ComputeWorkloadAnalysis", "Compute Workload Analysis", "detailed", "compute",
     "Executed Ipc Active;Executed Ipc Elapsed;Issue Slots Busy;Issued Ipc Active;SM Busy",
     "sm__inst_executed_pipe_{alu,fma,fp64,lsu,tex,xu}.avg.pct_of_peak_sustained_active "
     "sm__pipe_{alu,fma,fp64,tensor}_cycles_active.avg.pct_of_peak_sustained_active"},
    {"MemoryWorkloadAnalysis", "Memory Workload Analysis", "detailed", "memory",
     "Memory Throughput;Mem Busy;Max Bandwidth;L1/TEX Hit Rate;L2 Hit Rate;Mem Pipes Busy"},
    {"MemoryWorkloadAnalysis_Chart", "Memory Workload Analysis Chart", "detailed", "memory", "",
     "dram__bytes_{read,write}.sum {l1tex,lts}__t_bytes.sum"},
    {"MemoryWorkloadAnalysis_Tables", "Memory Workload Analysis Tables", "full", "memory", "",
     "l1tex__t_{requests,sectors}_pipe_lsu_mem_global_op_ld.sum "
     "l1tex__t_{requests,sectors}_pipe_lsu_mem_global_op_st.sum "
     "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_{ld,st}.sum lts__t_sectors_op_{read,write}.sum "
     "dram__bytes_{read,write}.sum.per_second"},
    {"SchedulerStats", "Scheduler Statistics", "full", "scheduler",
     "One or More Eligible;Issued Warp Per Scheduler;No Eligible;Active Warps Per Scheduler;"
     "Eligible Warps Per Scheduler"},
    {"WarpStateStats", "Warp State Statistics", "full", "warp_states",
     "Warp Cycles Per Issued Instruction;Warp Cycles Per Executed Instruction;Avg. Active Threads Per Warp;"
     "Avg. Not Predicated Off Threads Per Warp",
     "smsp__average_warps_issue_stalled_{barrier,branch_resolving,dispatch_stall,drain,gmma,imc_miss,lg_throttle,"
     "long_scoreboard,math_pipe_throttle,membar,mio_throttle,misc,no_instruction,not_selected,selected,"
     "short_scoreboard,sleeping,tex_throttle,wait}_per_issue_active.ratio"},
    {"InstructionStats", "Instruction Statistics", "full", "instructions",
     "Avg. Executed Instructions Per Scheduler;Executed Instructions;Avg. Issued Instructions Per Scheduler;"
     "Issued Instructions"},
    {"LaunchStats", "Launch Statistics", "basic", "launch",
     "Block Size;Grid Size;Registers Per Thread;Shared Memory Configuration Size;Driver Shared Memory Per Block;"
     "Dynamic Shared Memory Per Block;Static Shared Memory Per Block;# SMs;Threads;Waves Per SM"},
    {"Occupancy", "Occupancy", "basic", "occupancy",
     "Block Limit SM;Block Limit Registers;Block Limit Shared Mem;Block Limit Warps;Theoretical Active Warps per SM;"
     "Theoretical Occupancy;Achieved Occupancy;Achieved Active Warps Per SM"},
    {"WorkloadDistribution", "GPU and Memory Workload Distribution", "basic", "",
     "Average DRAM Active Cycles;Total DRAM Elapsed Cycles;Average L1 Active Cycles;Total L1 Elapsed Cycles;"
     "Average L2 Active Cycles;Total L2 Elapsed Cycles;Average SM Active Cycles;Total SM Elapsed Cycles;"
     "Average SMSP Active Cycles;Total SMSP Elapsed Cycles"},
    {kSourceSection, "Source Counters", "detailed", "", "Branch Instructions;Branch Efficiency"},
});

constexpr auto kLacking = std::to_array<std::string_view>(
    {"C2CLink", "NumaAffinity", "Nvlink", "Nvlink_Tables", "Nvlink_Topology", "PmSampling", "PmSampling_WarpStates"});

Words expansions(const std::string& pattern) {
  const size_t open = pattern.find('{');
  if (open == std::string::npos) return {pattern};
  const size_t close = pattern.find('}');
  Words names = split(pattern.substr(open + 1, close - open - 1), ',');
  for (std::string& name : names) name.insert(0, pattern, 0, open).append(pattern, close + 1);
  return names;
}

}  // namespace

std::string unit_for(const std::string& metric, std::string_view our_unit) {
  using Ending = std::pair<std::string_view, std::string_view>;
  static constexpr auto kComputed = std::to_array<Ending>({{"launch__registers_per_thread", "register/thread"},
                                                           {"launch__shared_mem_config_size", "byte"},
                                                           {"launch__shared_mem_per_block", "byte/block"},
                                                           {"launch__local_mem_per_thread", "byte/thread"},
                                                           {"launch__sm_count", "SM"},
                                                           {"launch__thread_count", "thread"},
                                                           {"launch__occupancy_limit", "block"},
                                                           {"launch__occupancy_pct", "%"},
                                                           {"sm__maximum_warps_per_active_cycle_pct", "%"},
                                                           {"device__peak_memory_bytes_per_s", "byte/s"}});
  for (const auto& [start, unit] : kComputed) {
    if (metric.starts_with(start)) return std::string(unit);
  }
  if (our_unit == "/cycle") return "";
  return std::string(our_unit == "cycle/s" ? "hz" : our_unit == "warp/cycle" ? "warp" : our_unit);
}

std::vector<Figure> Section::figures(bool head, bool with_body) const {
  std::vector<Figure> all;
  const auto add = [&](const std::string& label, const std::string& metric) {
    all.push_back({label, metric, unit_for(metric, metrics::unit_of(metric))});
  };
  // "Memory Throughput" is a rate in one section, and a share in another.
  for (const std::string& label : head && !labels.empty() ? split(labels, ';') : Words())
    add(label, std::string(importer::ncu_metric_name(label, ours == "memory" ? "byte/s" : "")));
  for (const std::string& pattern : with_body && !body.empty() ? split(body, ' ') : Words()) {
    for (const std::string& metric : expansions(pattern)) add(metric, metric);
  }
  return all;
}

Sections all_sections() {
  Sections all;
  for (const Section& section : kSections) all.push_back(&section);
  return all;
}

Sections sections_matching(const Words& patterns) {
  std::set<const Section*> chosen;  // by address, which is their order
  for (const std::string& given : patterns) {
    const bool partial = given.starts_with("regex:");
    const bool is_roofline = given.starts_with("SpeedOfLight_Hierarchical");
    const std::string expression = partial ? given.substr(6) : is_roofline ? "_RooflineChart" : "^(" + given + ")$";
    const analysis::Pattern pattern(expression, "--section");
    Sections found = all_sections();
    std::erase_if(found, [&](const Section* section) { return !pattern.matches(section->id); });
    chosen.insert(found.begin(), found.end());
    if (is_roofline) warn(fmt::format("--section {}: the rooflines are shown by `warpglass kernel`", given));
    if (!found.empty()) continue;
    if (std::ranges::any_of(kLacking, [&](std::string_view id) { return pattern.matches(id); })) {
      warn(fmt::format("--section {} is ignored: Warpglass has no such section; see `record --gpu-metrics`", given));
      continue;
    }
    Words ids;
    for (const Section& section : kSections) ids.emplace_back(section.id);
    throw Error("--section: there is no section '{}'{}", given,
                metrics::suggestion(metrics::near_matches(given, ids), "--list-sections lists them"));
  }
  return {chosen.begin(), chosen.end()};
}

Sections sections_in_set(const std::string& set) {
  if (set == "none") return {};
  if (set == "roofline") return sections_matching({"SpeedOfLight.*", "WorkloadDistribution"});
  if (set == "source") return sections_matching({std::string(kSourceSection)});
  const auto* limit = std::ranges::find(kSets, set == "default" ? "basic" : set);
  if (limit == kSets.end())
    throw Error("--set {} is refused: the sets are basic, detailed, full, roofline and none", set);
  Sections sections = all_sections();
  std::erase_if(sections, [&](const Section* section) { return std::ranges::find(kSets, section->least_set) > limit; });
  return sections;
}

}  // namespace warpglass::fronts::ncu
