#include "record/doctor/checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "record/doctor/judges.h"

namespace warpglass::doctor {

std::string_view status_name(Status status) {
  constexpr std::array kNames = {"ok", "skipped", "warning", "error"};
  return kNames.at(static_cast<size_t>(status));
}

std::string error_text(int status, const std::string& name) {
  return name.empty() ? fmt::format("error {}", status) : fmt::format("error {} ({})", status, name);
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text.append(text.empty() ? "" : separator).append(part);
  return text;
}

std::vector<Check> judge(const Facts& facts) {
  return {{"driver", judge_driver(facts)},
          {"device_nodes", judge_device_nodes(facts)},
          {"gpus", judge_gpus(facts)},
          {"collector", judge_collector(facts)},
          {"cupti", judge_cupti(facts)},
          {"nvml", judge_nvml(facts)},
          {"counters", judge_counters(facts)},
          {"counter_libs", judge_counter_libraries(facts)},
          {"nvdisasm", judge_disassembler(facts)},
          {"container", judge_container(facts)},
          {"mig", judge_mig(facts)},
          {"mps", judge_mps(facts)},
          {"injection", judge_injection(facts)}};
}

bool can_record_cuda(const std::vector<Check>& checks) {
  return std::none_of(checks.begin(), checks.end(),
                      [](const Check& check) { return check.verdict.status == Status::kError; });
}

}  // namespace warpglass::doctor
