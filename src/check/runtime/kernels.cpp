#include "check/runtime/kernels.h"

#include <map>

namespace warpglass::check::runtime {
namespace {

struct Kernels {
  std::mutex mutex;
  std::map<std::pair<CUcontext, CUfunction>, std::shared_ptr<const Kernel>> by_handle;
  std::map<std::string, uint32_t> ids;  // by symbol and about text
};

// Empty unless the kernel has checks in it, which then work.
std::string link_checks(Gpu& gpu, CUfunction function, const std::string& symbol) {
  CUmodule module = nullptr;
  CUdeviceptr address = 0;
  size_t size = 0;
  if (is_guards_only() || DRIVER(cuFuncGetModule)(&module, function) != CUDA_SUCCESS ||
      DRIVER(cuModuleGetGlobal)(&address, &size, module, (kAboutPrefix + symbol).c_str()) != CUDA_SUCCESS)
    return "";
  std::string about(size, '\0');
  DRIVER(cuMemcpyDtoHAsync)(about.data(), address, size, gpu.stream);
  DRIVER(cuStreamSynchronize)(gpu.stream);
  about.resize(std::strlen(about.c_str()));
  if (!about.starts_with(std::to_string(kAbi) + " ")) return about;
  if (DRIVER(cuModuleGetGlobal)(&address, &size, module, kLinkName) != CUDA_SUCCESS || size != sizeof(Link)) return "";
  const Link link = gpu.link();
  gpu.write(address, &link, sizeof link);
  return about;
}

Kernel described(Gpu& gpu, CUfunction handle, std::map<std::string, uint32_t>& ids) {
  const OwnCalls own_calls;
  CUfunction function = nullptr;
  const char* name = nullptr;
  if (DRIVER(cuFuncGetName)(&name, handle) == CUDA_SUCCESS ||
      DRIVER(cuKernelGetFunction)(&function, reinterpret_cast<CUkernel>(handle)) != CUDA_SUCCESS) {
    function = handle;
  } else {
    DRIVER(cuFuncGetName)(&name, function);
  }
  if (name == nullptr)
    report_gap("Some kernels have no name and were not checked precisely: that needs a driver for CUDA 12.4 or later.");
  const std::string symbol = name == nullptr ? "" : name;
  const std::string about = link_checks(gpu, function, symbol);

  Kernel kernel;
  for (Kernel::Parameter parameter{}; DRIVER(cuFuncGetParamInfo)(function, kernel.parameters.size(), &parameter.offset,
                                                                 &parameter.size) == CUDA_SUCCESS;)
    kernel.parameters.push_back(parameter);
  char* rest = nullptr;
  const bool is_ours = std::strtoul(about.c_str(), &rest, 10) == kAbi;
  kernel.shows_its_writes = is_ours && (std::strtoul(rest, &rest, 10) & kInit) != 0 && std::string_view(rest) == "\n";

  const auto [known, is_new] =
      ids.try_emplace(symbol + '\n' + about, std::min<uint32_t>(ids.size() + 1, kMaxKernels - 1));
  kernel.id = known->second;
  if (is_new)
    tell(message(Topic::kKernel) << kernel.id << (kernel.id == kMaxKernels - 1 ? "(other kernels)" : symbol) << about);
  return kernel;
}

}  // namespace

void Kernel::add_pointers(void** arguments, void** extra, std::vector<uint64_t>& pointers) const {
  const char* packed = nullptr;
  for (void** option = extra; option != nullptr && *option != CU_LAUNCH_PARAM_END; option += 2) {
    if (*option == CU_LAUNCH_PARAM_BUFFER_POINTER) packed = static_cast<const char*>(option[1]);
  }
  for (size_t i = 0; i < parameters.size() && (arguments != nullptr || packed != nullptr); ++i) {
    const char* bytes = arguments != nullptr ? static_cast<const char*>(arguments[i]) : packed + parameters[i].offset;
    for (size_t at = 0; bytes != nullptr && at + sizeof(uint64_t) <= parameters[i].size; at += sizeof(uint64_t)) {
      uint64_t word = 0;
      std::memcpy(&word, bytes + at, sizeof word);
      if (word >> 32 != 0) pointers.push_back(word);
    }
  }
}

std::shared_ptr<const Kernel> kernel_of(Gpu& gpu, CUfunction handle) {
  Kernels& kernels = immortal<Kernels>();
  const std::lock_guard lock(kernels.mutex);
  std::shared_ptr<const Kernel>& kernel = kernels.by_handle[{gpu.context, handle}];
  if (!kernel) kernel = std::make_shared<const Kernel>(described(gpu, handle, kernels.ids));
  return kernel;
}

void forget_kernels() {
  Kernels& kernels = immortal<Kernels>();
  const std::lock_guard lock(kernels.mutex);
  kernels.by_handle.clear();
}

}  // namespace warpglass::check::runtime
