// The driver, its device nodes, the GPUs and NVML.
#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "record/doctor/judges.h"
#include "spool/cupti_search.h"

namespace warpglass::doctor {

namespace {

// Results of cuInit.
constexpr int kOutOfMemory = 2;
constexpr int kStubLibrary = 34;
constexpr int kNoDevice = 100;
constexpr int kInvalidDevice = 101;
constexpr int kSystemNotReady = 802;
constexpr int kDriverMismatch = 803;
constexpr int kCompatNotSupported = 804;
constexpr int kMpsConnectionFailed = 805;

constexpr const char* kInstallDriver =
    "Install NVIDIA's driver, 525 or later, and reboot. On Ubuntu; on Debian with non-free enabled:\n"
    "  sudo ubuntu-drivers install\n"
    "  sudo apt-get install nvidia-driver libcuda1";
constexpr const char* kReadKernelLog =
    "Look for the driver's own account of the fault, and reboot if it shows an Xid error:\n"
    "  sudo dmesg | grep -E 'NVRM|Xid'";

Verdict judge_missing_driver(const Facts& facts) {
  const System& system = facts.system;
  const auto missing = [](std::string_view why, std::string fix) {
    return Verdict{Status::kError, fmt::format("libcuda.so.1 cannot be loaded: {}", why), std::move(fix)};
  };
  if (system.container != Container::kNone) {
    return missing("the container was not given the driver", pass_gpus_fix(system.container));
  }
  if (system.platform == Platform::kWsl) {
    return missing("WSL takes it from Windows",
                   "Install NVIDIA's driver in Windows, and none in Linux. Then:\n"
                   "  export LD_LIBRARY_PATH=/usr/lib/wsl/lib:$LD_LIBRARY_PATH");
  }
  if (!system.module_version.empty() || system.platform == Platform::kTegra) {
    return missing(facts.driver.load_error,
                   "Install the CUDA library of the driver that is running: libcuda1 on Debian, "
                   "libnvidia-compute-BRANCH on Ubuntu, nvidia-l4t-cuda on Jetson. Then:\n  sudo ldconfig");
  }
  if (system.nouveau) return missing("the GPU is run by nouveau, which has no CUDA", kInstallDriver);
  if (system.pci_gpus > 0) return missing("there is an NVIDIA GPU, but no driver", kInstallDriver);
  return missing("this machine has no NVIDIA GPU",
                 "Record CUDA on a machine that has one. Here you can record NVTX ranges and read any report.");
}

std::string init_fix(const Facts& facts) {
  const std::string& library = facts.driver.path;
  switch (facts.driver.init_status) {
    case kOutOfMemory:
      return "CUDA reserves much address space. Lift the limit on it:\n  ulimit -v unlimited";
    case kSystemNotReady:
      return "GPUs joined by NVSwitch need the fabric manager of the driver's own version:\n"
             "  sudo systemctl start nvidia-fabricmanager";
    case kDriverMismatch:
      return fmt::format(
          "{} is not of the kernel module's version ({}). After a driver upgrade, reboot; otherwise take that "
          "library's folder out of LD_LIBRARY_PATH.",
          library, facts.system.module_version);
    case kCompatNotSupported:
      return fmt::format(
          "{} is a forward-compatibility library, which this GPU does not support. Take its folder out of "
          "LD_LIBRARY_PATH and /etc/ld.so.conf.d, or upgrade the driver.",
          library);
    case kMpsConnectionFailed:
      return "Restart the MPS control daemon:\n  echo quit | nvidia-cuda-mps-control; nvidia-cuda-mps-control -d";
    default:
      return fmt::format("Mend the other checks' errors first. {}", kReadKernelLog);
  }
}

// These results mean that the driver itself is sound.
bool sees_no_gpu(const Driver& driver) {
  return driver.init_status == kNoDevice || driver.init_status == kInvalidDevice;
}

bool driver_answers(const Driver& driver) {
  return !driver.path.empty() && driver.failure.empty() && (driver.init_status == 0 || sees_no_gpu(driver));
}

std::vector<std::string> missing_nodes(const std::vector<DeviceNode>& nodes) {
  std::vector<std::string> missing;
  size_t shared_nodes = 0;
  for (const char* path : {"/dev/nvidiactl", "/dev/nvidia-uvm"}) {
    if (std::any_of(nodes.begin(), nodes.end(), [&](const DeviceNode& node) { return node.path == path; })) {
      ++shared_nodes;
    } else {
      missing.emplace_back(path);
    }
  }
  if (nodes.size() == shared_nodes) missing.emplace_back("/dev/nvidia0");
  return missing;
}

Verdict judge_closed_node(const DeviceNode& node) {
  const std::string detail = fmt::format("{} cannot be opened: {}", node.path, errno_text(node.open_error));
  if (node.open_error == EACCES) {
    return {
        Status::kError, detail,
        fmt::format("Join its group, and log in again:\n  sudo usermod -aG \"$(stat -c %G {})\" \"$USER\"", node.path)};
  }
  if (node.open_error == EPERM) {
    return {Status::kError, detail,
            "A control group forbids it. Restart the container with its GPUs, or ask the scheduler for one:\n"
            "  srun --gpus=1 warpglass doctor"};
  }
  return {Status::kError, detail, "Load the kernel module:\n  sudo modprobe nvidia"};
}

// "2 x NVIDIA H100 (compute capability 9.0)", for each run of equal GPUs.
std::string describe(const std::vector<Gpu>& gpus) {
  std::vector<std::string> runs;
  for (auto first = gpus.begin(); first != gpus.end();) {
    const auto last = std::find_if(first, gpus.end(), [&](const Gpu& gpu) { return gpu.name != first->name; });
    runs.push_back(
        fmt::format("{} x {} (compute capability {:.1f})", last - first, first->name, first->capability / 10.0));
    first = last;
  }
  return join(runs);
}

}  // namespace

Verdict judge_driver(const Facts& facts) {
  const Driver& driver = facts.driver;
  if (!driver.failure.empty()) return {Status::kError, driver.failure, kReadKernelLog};
  if (driver.path.empty()) return judge_missing_driver(facts);
  if (driver.init_status == kStubLibrary) {
    return {Status::kError, fmt::format("{} is the toolkit's stub for linking, and no driver", driver.path),
            "Take its folder out of LD_LIBRARY_PATH and /etc/ld.so.conf.d, or delete the link. Then:\n  sudo ldconfig"};
  }
  const std::string& version = facts.system.module_version;
  const std::string detail = fmt::format("{}supports CUDA {}.{} ({})", version.empty() ? "" : version + ", ",
                                         driver.cuda_version / 1000, driver.cuda_version % 1000 / 10, driver.path);
  if (!driver_answers(driver)) {
    return {Status::kError,
            fmt::format("cuInit gave {}; {}", error_text(driver.init_status, driver.init_error), detail),
            init_fix(facts)};
  }
  if (driver.cuda_version / 1000 < spool::kOldestCuptiMajor) {
    return {Status::kError, fmt::format("{}; recording needs CUDA {}", detail, spool::kOldestCuptiMajor),
            kInstallDriver};
  }
  return {Status::kOk, detail};
}

Verdict judge_device_nodes(const Facts& facts) {
  const System& system = facts.system;
  if (system.platform != Platform::kLinux) return {Status::kSkipped, "this platform has other device nodes"};
  // Where CUDA works the nodes that it needs do, whatever is the matter with others.
  if (!facts.driver.gpus.empty()) return {Status::kOk, "CUDA can open them"};
  if (system.nodes.empty() && facts.driver.path.empty()) return {Status::kSkipped, "there is no driver"};

  if (const std::vector<std::string> missing = missing_nodes(system.nodes); !missing.empty()) {
    return {Status::kError, "missing: " + join(missing),
            system.container != Container::kNone
                ? pass_gpus_fix(system.container)
                : "Load the kernel modules and make their nodes:\n  sudo modprobe nvidia && sudo nvidia-modprobe -c 0 "
                  "&& sudo nvidia-modprobe -u -c 0"};
  }
  for (const DeviceNode& node : system.nodes) {
    if (node.open_error != 0) return judge_closed_node(node);
  }
  return {Status::kOk, "all are there and open to this user"};
}

Verdict judge_gpus(const Facts& facts) {
  if (!driver_answers(facts.driver)) return {Status::kSkipped, "there is no working driver to ask"};
  if (!facts.driver.gpus.empty()) return {Status::kOk, describe(facts.driver.gpus)};
  if (const std::optional<std::string>& visible = facts.system.visible_devices) {
    return {Status::kError, fmt::format("CUDA sees none, and CUDA_VISIBLE_DEVICES is '{}'", *visible),
            "Name GPUs that `nvidia-smi -L` lists, or allow them all:\n  unset CUDA_VISIBLE_DEVICES"};
  }
  return {Status::kError, "CUDA sees none",
          fmt::format("On a cluster, run this inside a job that has a GPU. {}", kReadKernelLog)};
}

Verdict judge_nvml(const Facts& facts) {
  const Nvml& nvml = facts.nvml;
  const auto unusable = [](const std::string& why, std::string fix) {
    return Verdict{Status::kWarning, why + "; reports will lack clocks, power and temperature", std::move(fix)};
  };
  if (!nvml.path.empty() && nvml.failure.empty() && nvml.init_status == 0) return {Status::kOk, nvml.path};
  if (!driver_answers(facts.driver)) return {Status::kSkipped, "there is no working driver to ask"};
  if (!nvml.failure.empty()) return unusable(nvml.failure, kReadKernelLog);
  if (!nvml.path.empty()) {
    return unusable("nvmlInit gave " + error_text(nvml.init_status, nvml.init_error),
                    "If the driver was upgraded, reboot. NVML works when this does:\n  nvidia-smi");
  }
  return unusable(nvml.load_error, facts.system.container != Container::kNone
                                       ? pass_gpus_fix(facts.system.container)
                                       : "Install the driver's NVML: libnvidia-ml1 on Debian, "
                                         "libnvidia-compute-BRANCH on Ubuntu.");
}

}  // namespace warpglass::doctor
