// What surrounds the program: a container, its privileges, the ways of sharing a GPU, and other tools.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "record/doctor/judges.h"

namespace warpglass::doctor {

namespace {

struct Runtime {
  Container container;
  const char* name;
  const char* pass_gpus;
  const char* grant_admin;
};

constexpr std::array kRuntimes = {
    Runtime{Container::kNone, "none", "", "Or run as root:\n  sudo warpglass ..."},
    Runtime{Container::kDocker, "Docker",
            "With NVIDIA's container toolkit on the host, start the container so:\n"
            "  docker run --gpus all -e NVIDIA_DRIVER_CAPABILITIES=compute,utility ...",
            "Or start the container so, and be root in it:\n  docker run --cap-add SYS_ADMIN ..."},
    Runtime{Container::kPodman, "Podman",
            "Describe the GPUs once on the host, and start the container with them:\n"
            "  sudo nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml\n"
            "  podman run --device nvidia.com/gpu=all ...",
            "Or start the container so, and be root in it:\n  sudo podman run --cap-add SYS_ADMIN ..."},
    Runtime{Container::kApptainer, "Apptainer", "Start the container so:\n  apptainer exec --nv ...",
            "Or start the container as root:\n  sudo apptainer exec --nv ..."},
    Runtime{Container::kKubernetes, "Kubernetes",
            "Ask for a GPU in the container's specification:\n  resources: {limits: {nvidia.com/gpu: 1}}",
            "Or be root in the container, with this in its specification:\n"
            "  securityContext: {capabilities: {add: [SYS_ADMIN]}}"},
    Runtime{Container::kOther, "a container",
            "Start the container with the host's /dev/nvidia* nodes, libcuda.so.1 and libnvidia-ml.so.1.",
            "Or start the container with CAP_SYS_ADMIN, and be root in it."},
};

const Runtime& runtime_of(Container container) {
  return *std::find_if(kRuntimes.begin(), kRuntimes.end(),
                       [&](const Runtime& runtime) { return runtime.container == container; });
}

constexpr const char* kOpenCounters =
    "An administrator can open them to all users, on the host, and then reboot:\n"
    "  echo 'options nvidia NVreg_RestrictProfilingToAdminUsers=0' | sudo tee /etc/modprobe.d/nvidia-profiling.conf\n"
    "  sudo update-initramfs -u";

}  // namespace

std::string pass_gpus_fix(Container container) { return runtime_of(container).pass_gpus; }

std::string open_counters_fix(const System& system) {
  if (system.user_namespace) return kOpenCounters;
  return fmt::format("{}\n{}", kOpenCounters, runtime_of(system.container).grant_admin);
}

Verdict judge_container(const Facts& facts) {
  const System& system = facts.system;
  const Runtime& runtime = runtime_of(system.container);
  if (system.container == Container::kNone) return {Status::kOk, runtime.name};
  if (facts.driver.gpus.empty() && system.nodes.empty()) {
    return {Status::kError, fmt::format("{}, with no GPU passed in", runtime.name), runtime.pass_gpus};
  }
  return {Status::kOk, fmt::format("{}, with a GPU passed in", runtime.name)};
}

Verdict judge_counters(const Facts& facts) {
  const System& system = facts.system;
  if (!system.counters_admin_only) return {Status::kSkipped, "the driver's setting cannot be read here"};
  if (!*system.counters_admin_only) return {Status::kOk, "open to all users"};
  const auto closed = [&](std::string_view why) {
    return Verdict{Status::kWarning,
                   fmt::format("for administrators only (RmProfilingAdminOnly is 1), and {}; tracing needs none", why),
                   open_counters_fix(system)};
  };
  if (system.user_namespace) return closed("nobody in a user namespace is one");
  if (system.cap_sys_admin) return {Status::kOk, "for administrators only, and this process has CAP_SYS_ADMIN"};
  return closed(system.cap_perfmon ? "this process has only CAP_PERFMON, which not every driver accepts"
                                   : "this process lacks CAP_SYS_ADMIN");
}

Verdict judge_mig(const Facts& facts) {
  const Nvml& nvml = facts.nvml;
  if (judge_nvml(facts).status != Status::kOk) return {Status::kSkipped, "there is no NVML to ask"};
  if (nvml.mig_gpus.empty()) return {Status::kOk, "off"};

  std::vector<std::string> parts;
  for (const MigGpu& gpu : nvml.mig_gpus) {
    if (gpu.instances == 0) {
      return {facts.driver.gpus.empty() ? Status::kError : Status::kWarning,
              fmt::format("GPU {} is in MIG mode with no instance in sight, so CUDA cannot use it", gpu.index),
              fmt::format("Make an instance as large as the GPU, or leave MIG mode:\n"
                          "  sudo nvidia-smi mig -i {0} -cgi 0 -C\n"
                          "  sudo nvidia-smi -i {0} -mig 0",
                          gpu.index)};
    }
    parts.push_back(fmt::format("{} on GPU {}", gpu.instances, gpu.index));
  }
  return {Status::kOk, fmt::format("on, which tracing allows; instances: {}", join(parts))};
}

Verdict judge_mps(const Facts& facts) {
  if (facts.system.mps_folder.empty()) return {Status::kOk, "off"};
  return {Status::kWarning,
          fmt::format("a control daemon has its socket in {}; tracing works, but other clients' kernels slow "
                      "yours unseen, and before Hopper cooperative kernels can hang",
                      facts.system.mps_folder),
          "If the daemon is yours and you want the GPU alone, stop it:\n  echo quit | nvidia-cuda-mps-control"};
}

Verdict judge_injection(const Facts& facts) {
  if (facts.system.injections.empty()) return {Status::kOk, "no other tool is injected"};
  std::vector<std::string> settings;
  std::vector<std::string> names;
  for (const Variable& variable : facts.system.injections) {
    settings.push_back(variable.name + " is " + variable.value);
    names.push_back(variable.name);
  }
  return {Status::kWarning, join(settings) + "; `record` takes that tool's place, and it gets no data",
          "Leave cuda or nvtx to that tool with `record --trace`, or run without it:\n  unset " + join(names, " ")};
}

}  // namespace warpglass::doctor
