#include "collect/measure/instruction_counter.h"

#include <tuple>
#include <utility>

#include "collect/lane.h"

namespace warpglass::collect::measure {
namespace {

using Counts = spool::InstructionCounts;

constexpr auto kMetrics = std::to_array<std::pair<const char*, uint64_t Counts::*>>({
    {"smsp__sass_inst_executed", &Counts::executed},
    {"smsp__sass_thread_inst_executed", &Counts::threads},
    {"smsp__sass_thread_inst_executed_pred_on", &Counts::threads_predicated_on},
    {"smsp__sass_sectors_mem_global", &Counts::global_sectors},
    {"smsp__sass_sectors_mem_global_ideal", &Counts::global_sectors_ideal},
    {"smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared", &Counts::shared_wavefronts},
    {"smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared_ideal", &Counts::shared_wavefronts_ideal},
    {"smsp__sass_sectors_mem_local", &Counts::local_sectors},
});

}  // namespace

InstructionCounter::InstructionCounter(const Api& api, Modules& modules, CUcontext context, uint32_t device)
    : api_(api), modules_(modules), context_(context) {
  const std::string chip = api.chip_name(device);
  std::vector<CUpti_SassMetrics_Config> configurations;
  for (const auto& [name, field] : kMetrics) {
    try {
      const uint64_t id = WARPGLASS_CALL(api, cuptiSassMetricsGetProperties, CUpti_SassMetrics_GetProperties_Params,
                                         .pChipName = chip.c_str(), .pMetricName = name)
                              .metric.metricId;
      configurations.push_back({id, CUPTI_SASS_METRICS_OUTPUT_GRANULARITY_GPU});
      fields_[id] = field;
    } catch (const chip::Refusal&) {
      if (field == &Counts::executed) throw;
    }
  }
  try {
    WARPGLASS_CALL(api, cuptiSassMetricsSetConfig, CUpti_SassMetricsSetConfig_Params,
                   .numOfMetricConfig = configurations.size(), .pConfigs = configurations.data(),
                   .deviceIndex = device);
  } catch (const chip::Refusal& refusal) {
    // A device takes one configuration, and has this one already if it has had another context.
    if (refusal.result != CUPTI_ERROR_INVALID_OPERATION) throw;
  }
}

void InstructionCounter::begin() {
  WARPGLASS_CALL(api_, cuptiSassMetricsEnable, CUpti_SassMetricsEnable_Params, .ctx = context_,
                 .enableLazyPatching = 1);
  began_ = spool::now();
}

void InstructionCounter::cancel() {
  if (!std::exchange(began_, std::nullopt)) return;
  CUpti_SassMetricsDisable_Params parameters{CUpti_SassMetricsDisable_Params_STRUCT_SIZE, nullptr, context_};
  api_.cuptiSassMetricsDisable(&parameters);
}

void InstructionCounter::end() {
  const auto size = WARPGLASS_CALL(api_, cuptiSassMetricsGetDataProperties, CUpti_SassMetricsGetDataProperties_Params,
                                   .ctx = context_);
  std::vector<CUpti_SassMetrics_InstanceValue> values(size.numOfPatchedInstructionRecords * size.numOfInstances);
  std::vector<CUpti_SassMetrics_Data> records;
  for (size_t at = 0; at < values.size(); at += size.numOfInstances) {
    records.push_back({.structSize = sizeof(CUpti_SassMetrics_Data), .pInstanceValues = &values[at]});
  }
  if (records.empty()) return cancel();
  WARPGLASS_CALL(api_, cuptiSassMetricsFlushData, CUpti_SassMetricsFlushData_Params, .ctx = context_,
                 .numOfPatchedInstructionRecords = records.size(), .numOfInstances = size.numOfInstances,
                 .pMetricsData = records.data());

  Counts blank{began_.value_or(0), spool::now()};
  for (const auto& [name, field] : kMetrics) blank.*field = spool::kNotCounted;
  for (const auto& [id, field] : fields_) blank.*field = 0;
  // CUPTI has a record for each instruction and metric.
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, Counts> instructions;
  for (const CUpti_SassMetrics_Data& record : records) {
    const auto [entry, is_new] =
        instructions.try_emplace({record.cubinCrc, record.functionIndex, record.pcOffset}, blank);
    if (is_new) entry->second.address = modules_.address_of(record.cubinCrc, record.functionName, record.pcOffset);
    for (const auto& [id, value] : std::span(record.pInstanceValues, size.numOfInstances)) {
      if (const auto field = fields_.find(id); field != fields_.end()) entry->second.*field->second += value;
    }
  }
  for (const auto& [place, counts] : instructions) {
    if (counts.executed > 0) emit(counts);
  }
  cancel();
}

}  // namespace warpglass::collect::measure
