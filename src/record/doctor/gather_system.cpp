#include <fcntl.h>
#include <linux/capability.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <sstream>

#include "base/file.h"
#include "record/doctor/gather.h"
#include "spool/cpu_events.h"

namespace warpglass::doctor {

namespace {

namespace fs = std::filesystem;

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

bool is_there(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

std::vector<std::string> words(const fs::path& file) {
  std::istringstream text(read_file(file).value_or(""));
  std::vector<std::string> result;
  for (std::string word; text >> word;) result.push_back(word);
  return result;
}

// The word that follows `label` in the file, or "".
std::string field(const fs::path& file, std::string_view label) {
  const std::vector<std::string> all = words(file);
  const auto at = std::find(all.begin(), all.end(), label);
  return all.end() - at >= 2 ? at[1] : "";
}

std::vector<fs::path> entries(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) paths.push_back(*at);
  std::sort(paths.begin(), paths.end());
  return paths;
}

Platform platform(const fs::path& root) {
  if (is_there(root / "dev/dxg") || is_there(root / "usr/lib/wsl/lib")) return Platform::kWsl;
  if (is_there(root / "etc/nv_tegra_release")) return Platform::kTegra;
  return Platform::kLinux;
}

// Kubernetes and Apptainer come first, because the images that they run may carry Docker's mark.
Container container(const fs::path& root) {
  if (variable("KUBERNETES_SERVICE_HOST")) return Container::kKubernetes;
  if (is_there(root / ".singularity.d")) return Container::kApptainer;
  if (is_there(root / "run/.containerenv")) return Container::kPodman;
  if (is_there(root / ".dockerenv")) return Container::kDocker;
  if (variable("container") || is_there(root / "run/systemd/container")) return Container::kOther;
  return Container::kNone;
}

int count_pci_gpus(const fs::path& root) {
  const std::vector<fs::path> devices = entries(root / "sys/bus/pci/devices");
  return static_cast<int>(std::count_if(devices.begin(), devices.end(), [](const fs::path& device) {
    const auto starts = [&](const char* file, const char* prefix) {
      return read_file(device / file).value_or("").starts_with(prefix);
    };
    return starts("vendor", "0x10de") && starts("class", "0x03");  // NVIDIA's display and 3D controllers
  }));
}

// The first word like "580.65.06": the words around it differ between the open and the closed module.
std::string module_version(const fs::path& root) {
  for (const char* file : {"proc/driver/nvidia/version", "sys/module/nvidia/version"}) {
    for (const std::string& word : words(root / file)) {
      if (word.find('.') != std::string::npos && word.find_first_not_of("0123456789.") == std::string::npos)
        return word;
    }
  }
  return "";
}

bool is_cuda_node(const std::string& name) {
  constexpr std::string_view kPrefix = "nvidia";
  if (name == "nvidiactl" || name == "nvidia-uvm") return true;
  return name.starts_with(kPrefix) && name.find_first_not_of("0123456789", kPrefix.size()) == std::string::npos;
}

// Only opening a node shows what a control group allows. A GPU's own is not opened: that starts the GPU, and may hang.
int open_error(const fs::path& node) {
  if (node.filename() != "nvidiactl") return access(node.c_str(), R_OK | W_OK) == 0 ? 0 : errno;
  const Descriptor opened(open(node.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK));
  return opened ? 0 : errno;
}

std::vector<DeviceNode> device_nodes(const fs::path& root) {
  std::vector<DeviceNode> nodes;
  for (const fs::path& node : entries(root / "dev")) {
    if (is_cuda_node(node.filename())) nodes.push_back({"/dev" / node.filename(), open_error(node)});
  }
  return nodes;
}

void read_privileges(const fs::path& root, System& system) {
  constexpr int kCapPerfmon = 38;  // older kernel headers lack it
  const uint64_t capabilities = std::strtoull(field(root / "proc/self/status", "CapEff:").c_str(), nullptr, 16);
  system.cap_sys_admin = (capabilities >> CAP_SYS_ADMIN & 1) != 0;
  system.cap_perfmon = (capabilities >> kCapPerfmon & 1) != 0;

  const std::vector<std::string> user_ids = words(root / "proc/self/uid_map");
  system.user_namespace = !user_ids.empty() && user_ids != std::vector<std::string>{"0", "0", "4294967295"};

  const std::string admin_only = field(root / "proc/driver/nvidia/params", "RmProfilingAdminOnly:");
  if (!admin_only.empty()) system.counters_admin_only = admin_only != "0";
}

std::string mps_folder(const fs::path& root) {
  const fs::path folder = variable("CUDA_MPS_PIPE_DIRECTORY").value_or(root / "tmp/nvidia-mps");
  return is_there(folder / "control") ? folder : "";
}

}  // namespace

System read_system(const fs::path& root) {
  System system{.platform = platform(root),
                .container = container(root),
                .pci_gpus = count_pci_gpus(root),
                .module_version = module_version(root),
                .nouveau = is_there(root / "sys/module/nouveau"),
                .nodes = device_nodes(root),
                .visible_devices = variable("CUDA_VISIBLE_DEVICES"),
                .mps_folder = mps_folder(root)};
  read_privileges(root, system);
  for (const char* name : {"CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH"}) {
    const std::string value = variable(name).value_or("");
    if (!value.empty() && !value.ends_with(spool::kCollectorFile)) system.injections.push_back({name, value});
  }
  return system;
}

}  // namespace warpglass::doctor
