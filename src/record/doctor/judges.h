// One function for each check, and what they share.
#pragma once

#include <string>
#include <vector>

#include "record/doctor/checks.h"

namespace warpglass::doctor {

Verdict judge_driver(const Facts& facts);
Verdict judge_device_nodes(const Facts& facts);
Verdict judge_gpus(const Facts& facts);
Verdict judge_nvml(const Facts& facts);

Verdict judge_collector(const Facts& facts);
Verdict judge_cupti(const Facts& facts);
Verdict judge_counter_libraries(const Facts& facts);
Verdict judge_disassembler(const Facts& facts);

Verdict judge_container(const Facts& facts);
Verdict judge_counters(const Facts& facts);
Verdict judge_mig(const Facts& facts);
Verdict judge_mps(const Facts& facts);
Verdict judge_injection(const Facts& facts);

// How to start this kind of container so that it has the GPUs and the driver's libraries.
std::string pass_gpus_fix(Container container);

// How to let this process use the hardware counters.
std::string open_counters_fix(const System& system);

// "error 35 (NAME)", or without the name if there is none.
std::string error_text(int status, const std::string& name);

std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

}  // namespace warpglass::doctor
