// What `doctor` finds out about a machine, before any judgement.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace warpglass::doctor {

// In the structures below, `failure` says how a library crashed or hung while it was asked, and is empty if it did
// neither. `path` is empty if the library could not be opened, and `load_error` then says why.

struct Gpu {
  std::string name;
  int capability = 0;  // 90 for compute capability 9.0
};

struct Driver {
  std::string path;
  std::string load_error;
  std::string failure;
  int cuda_version = 0;  // 13000 for CUDA 13.0
  int init_status = 0;   // of cuInit
  std::string init_error;
  std::vector<Gpu> gpus;
};

struct Cupti {
  std::string chosen;  // by the user, through the environment
  std::string path;
  std::string load_error;
  std::string failure;
  int version = 0;       // of cuptiGetVersion; 0 where there is no driver to ask with
  int start_status = 0;  // of subscribing and turning on kernel records
  std::string start_error;
  std::vector<std::string> missing_neighbours;  // of the libraries that counters need beside it
  std::map<int, std::string> bundled;           // the paths of the bundle's copies, by CUDA's major version
  bool lacks_libgcc = false;                    // one was found, but not this library that it needs
};

struct MigGpu {
  int index = 0;
  int instances = 0;
};

struct Nvml {
  std::string path;
  std::string load_error;
  std::string failure;
  int init_status = 0;
  std::string init_error;
  std::vector<MigGpu> mig_gpus;  // those in MIG mode
};

struct Collector {
  std::string path;  // where it belongs, whether or not it is there
  std::string load_error;
  std::string failure;
  bool has_cuda = false;
};

struct DeviceNode {
  std::string path;
  int open_error = 0;  // an errno
};

enum class Platform : uint8_t { kLinux, kWsl, kTegra };
enum class Container : uint8_t { kNone, kDocker, kPodman, kApptainer, kKubernetes, kOther };

struct Variable {
  std::string name;
  std::string value;
};

struct System {
  Platform platform = Platform::kLinux;
  Container container = Container::kNone;
  int pci_gpus = 0;
  std::string module_version;  // of NVIDIA's kernel module; empty if it is not loaded
  bool nouveau = false;
  std::vector<DeviceNode> nodes;               // those that exist
  std::optional<std::string> visible_devices;  // CUDA_VISIBLE_DEVICES
  std::optional<bool> counters_admin_only;
  bool cap_sys_admin = false;
  bool cap_perfmon = false;
  bool user_namespace = false;
  std::string mps_folder;            // where an MPS control daemon has its socket, if one has
  std::vector<Variable> injections;  // the injection variables that are set
};

struct Facts {
  System system;
  Driver driver;
  Cupti cupti;
  Nvml nvml;
  Collector collector;
  std::string disassembler;          // the path of nvdisasm; empty if there is none
  bool disassembler_chosen = false;  // by the user, through the environment
};

}  // namespace warpglass::doctor
