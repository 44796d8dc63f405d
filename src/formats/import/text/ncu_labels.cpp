#include "formats/import/text/ncu_labels.h"

#include <map>

namespace warpglass::importer {

std::string_view ncu_metric_name(std::string_view label, std::string_view unit) {
  // Those that start with SOL are from before 2021.
  static const std::map<std::string_view, std::string_view> kNames = {
      {"Duration", "gpu__time_duration.sum"},
      {"Elapsed Cycles", "gpc__cycles_elapsed.max"},
      {"SM Frequency", "gpc__cycles_elapsed.avg.per_second"},
      {"DRAM Frequency", "dram__cycles_elapsed.avg.per_second"},
      {"Memory Frequency", "dram__cycles_elapsed.avg.per_second"},
      {"SM Active Cycles", "sm__cycles_active.avg"},
      {"Compute (SM) Throughput", "sm__throughput.avg.pct_of_peak_sustained_elapsed"},
      {"Compute (SM) [%]", "sm__throughput.avg.pct_of_peak_sustained_elapsed"},
      {"SM [%]", "sm__throughput.avg.pct_of_peak_sustained_elapsed"},
      {"Memory Throughput", "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed"},
      {"Memory [%]", "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed"},
      {"DRAM Throughput", "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"},
      {"SOL DRAM", "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"},
      {"SOL FB", "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"},
      {"L1/TEX Cache Throughput", "l1tex__throughput.avg.pct_of_peak_sustained_active"},
      {"SOL L1/TEX Cache", "l1tex__throughput.avg.pct_of_peak_sustained_active"},
      {"SOL TEX", "l1tex__throughput.avg.pct_of_peak_sustained_active"},
      {"L2 Cache Throughput", "lts__throughput.avg.pct_of_peak_sustained_elapsed"},
      {"SOL L2 Cache", "lts__throughput.avg.pct_of_peak_sustained_elapsed"},
      {"SOL L2", "lts__throughput.avg.pct_of_peak_sustained_elapsed"},

      {"Executed Ipc Active", "sm__inst_executed.avg.per_cycle_active"},
      {"Executed Ipc Elapsed", "sm__inst_executed.avg.per_cycle_elapsed"},
      {"Issued Ipc Active", "sm__inst_issued.avg.per_cycle_active"},
      {"Issue Slots Busy", "sm__inst_issued.avg.pct_of_peak_sustained_active"},
      {"SM Busy", "sm__instruction_throughput.avg.pct_of_peak_sustained_active"},
      {"Executed Instructions", "smsp__inst_executed.sum"},
      {"Issued Instructions", "smsp__inst_issued.sum"},
      {"Avg. Executed Instructions Per Scheduler", "smsp__inst_executed.avg"},
      {"Avg. Issued Instructions Per Scheduler", "smsp__inst_issued.avg"},
      {"Branch Instructions", "smsp__inst_executed_op_branch.sum"},
      {"Branch Efficiency", "smsp__sass_average_branch_targets_threads_uniform.pct"},

      {"DRAM Bandwidth", "dram__bytes.sum.per_second"},
      {"Mem Busy", "gpu__compute_memory_access_throughput.avg.pct_of_peak_sustained_elapsed"},
      {"Max Bandwidth", "gpu__compute_memory_request_throughput.avg.pct_of_peak_sustained_elapsed"},
      {"Mem Pipes Busy", "sm__memory_throughput.avg.pct_of_peak_sustained_elapsed"},
      {"L1/TEX Hit Rate", "l1tex__t_sector_hit_rate.pct"},
      {"L1 Hit Rate", "l1tex__t_sector_hit_rate.pct"},
      {"L2 Hit Rate", "lts__t_sector_hit_rate.pct"},

      {"Active Warps Per Scheduler", "smsp__warps_active.avg.per_cycle_active"},
      {"Eligible Warps Per Scheduler", "smsp__warps_eligible.avg.per_cycle_active"},
      {"Issued Warp Per Scheduler", "smsp__issue_active.avg.per_cycle_active"},
      {"One or More Eligible", "smsp__issue_active.avg.pct_of_peak_sustained_active"},
      {"No Eligible", "smsp__issue_inst0.avg.pct_of_peak_sustained_active"},
      {"Warp Cycles Per Issued Instruction", "smsp__average_warp_latency_per_inst_issued.ratio"},
      {"Warp Cycles Per Executed Instruction", "smsp__average_warps_active_per_inst_executed.ratio"},
      {"Avg. Active Threads Per Warp", "smsp__thread_inst_executed_per_inst_executed.ratio"},
      {"Avg. Not Predicated Off Threads Per Warp", "smsp__thread_inst_executed_pred_on_per_inst_executed.ratio"},

      {"Block Size", "launch__block_size"},
      {"Grid Size", "launch__grid_size"},
      {"Cluster Size", "launch__cluster_size"},
      {"Threads", "launch__thread_count"},
      {"# SMs", "launch__sm_count"},
      {"Stack Size", "launch__stack_size"},
      {"Waves Per SM", "launch__waves_per_multiprocessor"},
      {"Registers Per Thread", "launch__registers_per_thread"},
      {"Shared Memory Configuration Size", "launch__shared_mem_config_size"},
      {"Driver Shared Memory Per Block", "launch__shared_mem_per_block_driver"},
      {"Dynamic Shared Memory Per Block", "launch__shared_mem_per_block_dynamic"},
      {"Static Shared Memory Per Block", "launch__shared_mem_per_block_static"},

      {"Block Limit Barriers", "launch__occupancy_limit_barriers"},
      {"Block Limit SM", "launch__occupancy_limit_blocks"},
      {"Block Limit Registers", "launch__occupancy_limit_registers"},
      {"Block Limit Shared Mem", "launch__occupancy_limit_shared_mem"},
      {"Block Limit Warps", "launch__occupancy_limit_warps"},
      {"Theoretical Active Warps per SM", "sm__maximum_warps_avg_per_active_cycle"},
      {"Theoretical Occupancy", "sm__maximum_warps_per_active_cycle_pct"},
      {"Achieved Occupancy", "sm__warps_active.avg.pct_of_peak_sustained_active"},
      {"Achieved Active Warps Per SM", "sm__warps_active.avg.per_cycle_active"},

      {"Average DRAM Active Cycles", "dram__cycles_active.avg"},
      {"Total DRAM Elapsed Cycles", "dram__cycles_elapsed.sum"},
      {"Average L1 Active Cycles", "l1tex__cycles_active.avg"},
      {"Total L1 Elapsed Cycles", "l1tex__cycles_elapsed.sum"},
      {"Average L2 Active Cycles", "lts__cycles_active.avg"},
      {"Total L2 Elapsed Cycles", "lts__cycles_elapsed.sum"},
      {"Average SM Active Cycles", "sm__cycles_active.avg"},
      {"Total SM Elapsed Cycles", "sm__cycles_elapsed.sum"},
      {"Average SMSP Active Cycles", "smsp__cycles_active.avg"},
      {"Total SMSP Elapsed Cycles", "smsp__cycles_elapsed.sum"},

      {"Theoretical DRAM Bytes Accessible", "dram__bytes.sum.peak_sustained"},
      {"Theoretical Predicated-On FFMA Thread Instructions Executed",
       "sm__sass_thread_inst_executed_op_ffma_pred_on.sum.peak_sustained"},
      {"Theoretical Predicated-On DFMA Thread Instructions Executed",
       "sm__sass_thread_inst_executed_op_dfma_pred_on.sum.peak_sustained"},
      {"Predicated-On FADD Thread Instructions Executed Per Cycle",
       "smsp__sass_thread_inst_executed_op_fadd_pred_on.sum.per_cycle_elapsed"},
      {"Predicated-On FMUL Thread Instructions Executed Per Cycle",
       "smsp__sass_thread_inst_executed_op_fmul_pred_on.sum.per_cycle_elapsed"},
      {"Predicated-On FFMA Thread Instructions Executed Per Cycle",
       "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum.per_cycle_elapsed"},
      {"Predicated-On DADD Thread Instructions Executed Per Cycle",
       "smsp__sass_thread_inst_executed_op_dadd_pred_on.sum.per_cycle_elapsed"},
      {"Predicated-On DMUL Thread Instructions Executed Per Cycle",
       "smsp__sass_thread_inst_executed_op_dmul_pred_on.sum.per_cycle_elapsed"},
      {"Predicated-On DFMA Thread Instructions Executed Per Cycle",
       "smsp__sass_thread_inst_executed_op_dfma_pred_on.sum.per_cycle_elapsed"}};

  // One section has a share under this label, and another a rate.
  if (label == "Memory Throughput" && unit == "byte/s") return "dram__bytes.sum.per_second";
  const auto found = kNames.find(label);
  return found == kNames.end() ? label : found->second;
}

}  // namespace warpglass::importer
