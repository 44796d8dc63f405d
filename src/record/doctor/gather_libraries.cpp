// Asks NVIDIA's libraries and our collector. Their few functions are declared here, so that this builds without CUDA.
#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/error.h"
#include "base/shared_library.h"
#include "record/doctor/gather.h"
#include "record/doctor/probe.h"
#include "record/launch/injection.h"
#include "record/source/disassembler.h"
#include "spool/cupti_search.h"

namespace warpglass::doctor {

namespace {

constexpr const char* kDriverLibrary = "libcuda.so.1";
constexpr const char* kNvmlLibrary = "libnvidia-ml.so.1";

// A library in a probe: each thing done with it is announced as a step.
class Subject {
 public:
  explicit Subject(const Findings& findings) : findings_(findings) {}

  // Reports "path" or "load_error". `symbol` is one that the right library has.
  bool open(const std::string& name, const char* symbol) {
    findings_.step("loading " + name);
    library_ = SharedLibrary::open(name);
    void (*function)() = nullptr;
    Dl_info place{};
    if (!library_.bind(function, symbol) || dladdr(reinterpret_cast<void*>(function), &place) == 0) {
      findings_.add("load_error", library_ ? fmt::format("{} has no {}", name, symbol) : library_.error());
      return false;
    }
    findings_.add("path", place.dli_fname);
    return true;
  }

  bool has_neighbour(const std::string& name) const {
    findings_.step("loading " + name);
    return static_cast<bool>(library_.open_neighbour(name));
  }

  // The arguments must have exactly the types of the parameters. A function that is not there gives `absent`.
  template <class Result, class... Arguments>
  Result call_or(Result absent, const char* symbol, Arguments... arguments) const {
    findings_.step(symbol);
    Result (*function)(Arguments...) = nullptr;
    return library_.bind(function, symbol) ? function(arguments...) : absent;
  }

  template <class... Arguments>
  int call(const char* symbol, Arguments... arguments) const {
    return call_or(-1, symbol, arguments...);
  }

  // The name of `status`, from a function that works as cuGetErrorName does.
  std::string status_name(const char* symbol, int status) const {
    const char* name = nullptr;
    return call(symbol, status, &name) == 0 && name != nullptr ? name : "";
  }

 private:
  const Findings& findings_;
  SharedLibrary library_;
};

// cuInit would load the tool that this variable names, and we would be asking about that.
void forget_injection() { unsetenv("CUDA_INJECTION64_PATH"); }

void probe_gpus(const Subject& cuda, const Findings& findings) {
  constexpr int kCapabilityMajor = 75;
  constexpr int kCapabilityMinor = 76;
  int count = 0;
  cuda.call("cuDeviceGetCount", &count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = ordinal;
    int major = 0;
    int minor = 0;
    std::array<char, 256> name{};
    cuda.call("cuDeviceGet", &device, ordinal);
    cuda.call("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
    cuda.call("cuDeviceGetAttribute", &major, kCapabilityMajor, device);
    cuda.call("cuDeviceGetAttribute", &minor, kCapabilityMinor, device);
    findings.add("gpu_name", name.data());
    findings.add("gpu_capability", major * 10 + minor);
  }
}

void probe_driver(const Findings& findings) {
  forget_injection();
  Subject cuda(findings);
  if (!cuda.open(kDriverLibrary, "cuInit")) return;
  int version = 0;
  if (cuda.call("cuDriverGetVersion", &version) == 0) findings.add("cuda_version", version);
  const int status = cuda.call("cuInit", 0U);
  findings.add("status", status);
  if (status == 0) return probe_gpus(cuda, findings);
  findings.add("error", cuda.status_name("cuGetErrorName", status));
}

Driver ask_driver(int64_t timeout_ns) {
  const ProbeResult found = run_probe(probe_driver, timeout_ns);
  Driver driver{.path = found.text("path"),
                .load_error = found.text("load_error"),
                .failure = found.failure,
                .cuda_version = found.number("cuda_version"),
                .init_status = found.number("status"),
                .init_error = found.text("error")};
  const std::vector<std::string> names = found.texts("gpu_name");
  for (const int capability : found.numbers("gpu_capability")) {
    driver.gpus.push_back({names.at(driver.gpus.size()), capability});
  }
  return driver;
}

bool open_cupti(Subject& cupti, int driver_major) {
  for (const std::string& candidate : spool::cupti_candidates(driver_major)) {
    if (cupti.open(candidate, "cuptiGetVersion")) return true;
  }
  return false;
}

void start_tracing(const Subject& cupti, const Findings& findings) {
  findings.step("cuInit");
  int (*init)(unsigned) = nullptr;
  if (SharedLibrary::open(kDriverLibrary).bind(init, "cuInit")) init(0);

  uint32_t version = 0;
  if (cupti.call("cuptiGetVersion", &version) == 0) findings.add("version", static_cast<int>(version));

  constexpr int kConcurrentKernelRecords = 10;
  void* subscriber = nullptr;
  void (*ignore)(void*, int, uint32_t, const void*) = [](void*, int, uint32_t, const void*) {};
  int status = cupti.call("cuptiSubscribe", &subscriber, ignore, static_cast<void*>(nullptr));
  if (status == 0) status = cupti.call("cuptiActivityEnable", kConcurrentKernelRecords);
  findings.add("status", status);
  if (status != 0) findings.add("error", cupti.status_name("cuptiGetResultString", status));
}

void probe_cupti(const Driver& driver, const Findings& findings) {
  forget_injection();
  spool::load_libgcc();
  Subject cupti(findings);
  // Failing the collector's own search, one that is too new for the driver explains more than none.
  if (!open_cupti(cupti, driver.cuda_version / 1000) && !open_cupti(cupti, spool::kNewestCuptiMajor)) return;

  // Some versions crash on any call unless the driver is loaded.
  if (!driver.gpus.empty() && driver.failure.empty()) start_tracing(cupti, findings);
  for (const char* name : {"libnvperf_host.so", "libnvperf_target.so", "libcheckpoint.so"}) {
    if (!cupti.has_neighbour(name)) findings.add("missing_neighbour", name);
  }
}

std::map<int, std::string> bundled_cuptis() {
  std::map<int, std::string> paths;
  for (int major = spool::kOldestCuptiMajor; major <= spool::kNewestCuptiMajor; ++major) {
    if (const std::string path = spool::bundled_cupti(major); !path.empty()) paths[major] = path;
  }
  return paths;
}

Cupti ask_cupti(const Driver& driver, int64_t timeout_ns) {
  const ProbeResult found = run_probe([&](const Findings& findings) { probe_cupti(driver, findings); }, timeout_ns);
  const char* chosen = std::getenv(spool::kCuptiVariable);
  return {.chosen = chosen == nullptr ? "" : chosen,
          .path = found.text("path"),
          .load_error = found.text("load_error"),
          .failure = found.failure,
          .version = found.number("version"),
          .start_status = found.number("status"),
          .start_error = found.text("error"),
          .missing_neighbours = found.texts("missing_neighbour"),
          .bundled = bundled_cuptis(),
          .lacks_libgcc = std::ranges::any_of(
              found.texts("load_error"), [](const std::string& error) { return error.starts_with("libgcc_s.so.1:"); })};
}

void probe_mig(const Subject& nvml, unsigned index, const Findings& findings) {
  void* gpu = nullptr;
  unsigned enabled = 0;
  unsigned pending = 0;
  if (nvml.call("nvmlDeviceGetHandleByIndex_v2", index, &gpu) != 0) return;
  if (nvml.call("nvmlDeviceGetMigMode", gpu, &enabled, &pending) != 0 || enabled == 0) return;
  unsigned slots = 0;
  int instances = 0;
  nvml.call("nvmlDeviceGetMaxMigDeviceCount", gpu, &slots);
  for (unsigned slot = 0; slot < slots; ++slot) {
    void* instance = nullptr;
    if (nvml.call("nvmlDeviceGetMigDeviceHandleByIndex", gpu, slot, &instance) == 0) ++instances;
  }
  findings.add("mig_index", static_cast<int>(index));
  findings.add("mig_instances", instances);
}

void probe_nvml(const Findings& findings) {
  Subject nvml(findings);
  if (!nvml.open(kNvmlLibrary, "nvmlInit_v2")) return;
  const int status = nvml.call("nvmlInit_v2");
  findings.add("status", status);
  if (status != 0) return findings.add("error", nvml.call_or<const char*>("", "nvmlErrorString", status));
  unsigned count = 0;
  nvml.call("nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; index < count; ++index) probe_mig(nvml, index, findings);
}

Nvml ask_nvml(int64_t timeout_ns) {
  const ProbeResult found = run_probe(probe_nvml, timeout_ns);
  Nvml nvml{.path = found.text("path"),
            .load_error = found.text("load_error"),
            .failure = found.failure,
            .init_status = found.number("status"),
            .init_error = found.text("error")};
  const std::vector<int> indices = found.numbers("mig_index");
  for (const int instances : found.numbers("mig_instances")) {
    nvml.mig_gpus.push_back({indices.at(nvml.mig_gpus.size()), instances});
  }
  return nvml;
}

Collector ask_collector(const std::string& path, int64_t timeout_ns) {
  const auto probe = [&](const Findings& findings) { Subject(findings).open(path, "InitializeInjection"); };
  const ProbeResult found = run_probe(probe, timeout_ns);
  return {.path = path,
          .load_error = found.text("load_error"),
          .failure = found.failure,
          .has_cuda = WARPGLASS_HAVE_CUPTI != 0};
}

}  // namespace

Facts gather_facts(int64_t timeout_ns) {
  Facts facts;
  facts.driver = ask_driver(timeout_ns);
  facts.cupti = ask_cupti(facts.driver, timeout_ns);
  facts.nvml = ask_nvml(timeout_ns);
  facts.collector = ask_collector(record::collector_path(), timeout_ns);
  if (const std::vector<std::string> tools = record::find_disassemblers(); !tools.empty())
    facts.disassembler = tools[0];
  facts.disassembler_chosen = std::getenv(record::kDisassemblerVariable) != nullptr;
  facts.system = read_system("/");  // last, because the driver makes its device nodes when it is first used
  return facts;
}

}  // namespace warpglass::doctor
