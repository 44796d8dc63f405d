// Which job a process is in, and as which rank, by what its launcher has left in the environment.
#pragma once

#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <string_view>

#include "spool/job_variables.h"

namespace warpglass::spool {

struct Place {
  int32_t rank = -1;
  int32_t size = -1;
  int64_t job = 0;  // the same for all its ranks; 0 if the launcher does not say
};

// FNV-1a, cut to fit a JSON number. Never 0.
inline int64_t short_hash(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<uint8_t>(c)) * 0x100000001b3;
  hash = (hash ^ (hash >> 48)) & 0xffff'ffff'ffff;
  return hash == 0 ? 1 : static_cast<int64_t>(hash);
}

// Of this process; by default, as they are now.
struct Surroundings {
  std::function<const char*(const char*)> variable = [](const char* name) { return std::getenv(name); };
};

namespace job_detail {

// -1 if the variable holds none.
inline int32_t number_in(const Surroundings& around, const char* variable) {
  const char* text = around.variable(variable);
  if (text == nullptr) return -1;
  char* end = nullptr;
  const long number = std::strtol(text, &end, 10);
  return end != text && *end == '\0' && number >= 0 && number <= INT32_MAX ? static_cast<int32_t>(number) : -1;
}

inline std::string values_of(const Surroundings& around, std::initializer_list<const char*> variables) {
  std::string text;
  for (const char* variable : variables) {
    if (const char* value = around.variable(variable)) (text += value) += '\n';
  }
  return text;
}

inline std::string front_of_proc_file(long pid, const char* name) {
  std::array<char, 4096> bytes{};
  std::FILE* file = std::fopen(("/proc/" + std::to_string(pid) + '/' + name).c_str(), "re");
  if (file == nullptr) return "";
  const size_t size = std::fread(bytes.data(), 1, bytes.size(), file);
  std::fclose(file);
  return {bytes.data(), size};
}

// Hydra names no job, but each of its proxies is told the address of the one `mpiexec`.
inline std::string hydra_job(long pid) {
  constexpr int kMostAncestors = 16;
  for (int i = 0; i < kMostAncestors && pid > 1; ++i) {
    const std::string command = front_of_proc_file(pid, "cmdline");
    const auto after = [&](std::string_view flag) -> std::string {
      const size_t at = command.find(std::string(flag) + '\0');
      return at == std::string::npos ? "" : command.c_str() + at + flag.size() + 1;
    };
    if (const std::string port = after("--control-port"); !port.empty()) return port + '\n' + after("--pgid");
    const std::string stat = front_of_proc_file(pid, "stat");
    const size_t parent = stat.rfind(')') + sizeof ") S";
    pid = parent < stat.size() ? std::strtol(&stat[parent], nullptr, 10) : 0;
  }
  return "";
}

// Each agent has a random folder for its workers' errors, so that tells jobs apart only if there is one agent.
inline std::string torchrun_job(const Surroundings& around) {
  std::string text = values_of(around, {"TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT"});
  if (text.empty()) return text;
  const std::string errors = values_of(around, {"TORCHELASTIC_ERROR_FILE"});
  if (number_in(around, "LOCAL_WORLD_SIZE") == number_in(around, "WORLD_SIZE"))
    text += errors.substr(0, errors.rfind("/attempt_"));
  return text + values_of(around, {"MASTER_ADDR", "MASTER_PORT"});
}

// Only what the launcher that gave the rank has set: `mpirun` inside a Slurm job spans several of its steps.
inline std::string job_text(const Surroundings& around, std::string_view rank_variable) {
  if (std::string given = values_of(around, {kJobVariable}); !given.empty()) return given;
  if (rank_variable == "RANK") return torchrun_job(around);
  if (rank_variable == "OMPI_COMM_WORLD_RANK")
    return values_of(around, {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_precondition_transports"});
  if (rank_variable == "PMI_RANK") {
    if (std::string own = values_of(around, {"I_MPI_HYDRA_UUID"}) + hydra_job(getppid()); !own.empty()) return own;
  }
  if (std::string own = values_of(around, {"PMIX_NAMESPACE", "PALS_APID", "FLUX_JOB_ID"}); !own.empty()) return own;
  return values_of(around, {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"});
}

}  // namespace job_detail

inline Place rank_in_job(const Surroundings& around = {}) {
  for (const auto& [rank, size] : kRankVariables) {
    if (job_detail::number_in(around, rank) >= 0)
      return {job_detail::number_in(around, rank), job_detail::number_in(around, size)};
  }
  return {};
}

// By the innermost launcher that names its job. This may read /proc.
inline Place place_in_job(const Surroundings& around = {}) {
  for (const auto& [rank, size] : kRankVariables) {
    const std::string job = job_detail::number_in(around, rank) < 0 ? "" : job_detail::job_text(around, rank);
    if (!job.empty())
      return {job_detail::number_in(around, rank), job_detail::number_in(around, size), short_hash(job)};
  }
  return rank_in_job(around);
}

}  // namespace warpglass::spool
