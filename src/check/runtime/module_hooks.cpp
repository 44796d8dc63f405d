// Loads checked PTX in place of the program's own code, wherever there is PTX.
#include <dlfcn.h>
#include <link.h>

#include <fstream>
#include <iterator>

#include "check/fatbin.h"
#include "check/runtime/kernels.h"

namespace warpglass::check::runtime {
namespace {

// What the runtime library passes for a file that nvcc compiled.
struct FatbinWrapper {
  static constexpr uint32_t kMagic = 0x466243B1;
  uint32_t magic;
  uint32_t version;  // 2 if it is linked from several
  const void* fatbin;
};

// The oldest, since a library serves every GPU.
uint32_t architecture() {
  int devices = 0;
  DRIVER(cuDeviceGetCount)(&devices);
  uint32_t oldest = devices == 0 ? 0 : ~0U;
  for (CUdevice device = 0; device < devices; ++device) {
    int major = 0;
    int minor = 0;
    DRIVER(cuDeviceGetAttribute)(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    DRIVER(cuDeviceGetAttribute)(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    oldest = std::min<uint32_t>(oldest, major * 10 + minor);
  }
  return oldest;
}

bool has_magic(const void* image, uint32_t magic) {
  return std::strncmp(static_cast<const char*>(image), reinterpret_cast<const char*>(&magic), sizeof magic) == 0;
}

std::optional<Code> code_in(const void* image) {
  if (has_magic(image, FatbinWrapper::kMagic)) {
    const auto* wrapper = static_cast<const FatbinWrapper*>(image);
    if (wrapper->version != 1) return std::nullopt;
    image = wrapper->fatbin;
  }
  const char* bytes = static_cast<const char*>(image);
  if (has_magic(image, FatbinHeader::kMagic)) {
    FatbinHeader header{};
    std::memcpy(&header, image, sizeof header);
    return code_in_fatbin({bytes + header.size, header.entries_size}, architecture());
  }
  const std::string_view text = bytes;
  if (text.starts_with(ELFMAG) || text.find(".version") == std::string_view::npos) return std::nullopt;
  return Code{{text}};
}

// Empty if the image is to be loaded as it is.
std::string checked_ptx(const void* image) {
  const std::optional<Code> code = tools() == 0 || is_guards_only() || image == nullptr ? std::nullopt : code_in(image);
  if (!code) return "";
  Dl_info symbol{};
  link_map* binary = nullptr;
  const bool is_in_binary = dladdr1(image, &symbol, reinterpret_cast<void**>(&binary), RTLD_DL_LINKMAP) != 0;
  Message request = message(Topic::kRewrite);
  request << (is_in_binary ? binary->l_name : "");
  for (const Packed& part : {code->ptx, code->machine_code})
    request << part.packing << part.unpacked_size << part.bytes;
  int none = -1;
  return ask(request, none).text();
}

// A library is compiled only when it is first used, too late to fall back. The driver keeps what it compiles here.
bool compiles(std::string& ptx) {
  const OwnCalls own_calls;
  CUcontext context = nullptr;
  DRIVER(cuCtxGetCurrent)(&context);
  const bool borrows = context == nullptr && DRIVER(cuDevicePrimaryCtxRetain)(&context, 0) == CUDA_SUCCESS;
  if (borrows) DRIVER(cuCtxPushCurrent)(context);

  std::array<char, 1024> log{};
  std::array options = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 2> values = {log.data()};
  CUmodule module = nullptr;
  const auto load = [&] {
    values[1] = reinterpret_cast<void*>(log.size() - 1);
    return DRIVER(cuModuleLoadDataEx)(&module, ptx.c_str(), options.size(), options.data(), values.data());
  };
  CUresult result = load();
  if (result != CUDA_SUCCESS && !ptx.ends_with(kStandardCalls)) {
    ptx += kStandardCalls;
    result = load();
  }
  if (result == CUDA_SUCCESS) {
    DRIVER(cuModuleUnload)(module);
  } else {
    tell(message(Topic::kRejected) << (log[0] == '\0' ? name_of(result) : log.data()));
  }
  if (borrows) {
    DRIVER(cuCtxPopCurrent)(&context);
    DRIVER(cuDevicePrimaryCtxRelease)(0);
  }
  return result == CUDA_SUCCESS;
}

template <class Original>
CUresult load_module(CUmodule* module, const void* image, const Original& load_original) {
  std::string ptx = checked_ptx(image);
  return !ptx.empty() && compiles(ptx) ? DRIVER(cuModuleLoadData)(module, ptx.c_str()) : load_original();
}

template <class Original>
CUresult load_library(CUlibrary* library, const void* image, const Original& load_original) {
  std::string ptx = checked_ptx(image);
  if (ptx.empty() || !compiles(ptx)) return load_original();
  return DRIVER(cuLibraryLoadData)(library, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
}

std::string image_at(const char* path) {
  std::ifstream file(path == nullptr || tools() == 0 ? "" : path, std::ios::binary);
  std::string image(std::istreambuf_iterator<char>(file), {});
  FatbinHeader header{};
  image.copy(reinterpret_cast<char*>(&header), sizeof header);
  const bool is_cut = header.magic == FatbinHeader::kMagic &&
                      (header.entries_size > image.size() || header.size + header.entries_size > image.size());
  return is_cut || header.magic == FatbinWrapper::kMagic ? "" : image;
}

CUresult add_to_link(CUlinkState link, CUjitInputType type, void* data, size_t size, const char* name, unsigned count,
                     CUjit_option* options, void** values) {
  const bool is_ptx = type == CU_JIT_INPUT_PTX && data != nullptr;
  std::string ptx = is_ptx ? checked_ptx(std::string(static_cast<char*>(data), size).c_str()) : "";
  if (!ptx.empty()) {
    const CUresult result = DRIVER(cuLinkAddData)(link, type, ptx.data(), ptx.size() + 1, name, count, options, values);
    if (result == CUDA_SUCCESS) return result;
    tell(message(Topic::kRejected) << name_of(result));
  }
  return DRIVER(cuLinkAddData)(link, type, data, size, name, count, options, values);
}

CUresult unloaded(CUresult result) {
  forget_kernels();
  return result;
}

}  // namespace

HOOK(cuModuleLoad, (CUmodule * module, const char* path),
     load_module(module, image_at(path).c_str(), [&] { return real(module, path); }));
HOOK(cuModuleLoadData, (CUmodule * module, const void* image),
     load_module(module, image, [&] { return real(module, image); }));
HOOK(cuModuleLoadFatBinary, (CUmodule * module, const void* image),
     load_module(module, image, [&] { return real(module, image); }));
HOOK(cuModuleLoadDataEx, (CUmodule * module, const void* image, unsigned count, CUjit_option* options, void** values),
     [&] {
       std::string ptx = checked_ptx(image);
       return real(module, !ptx.empty() && compiles(ptx) ? ptx.c_str() : image, count, options, values);
     }());
HOOK(cuLibraryLoadData,
     (CUlibrary * library, const void* image, CUjit_option* jit, void** jit_values, unsigned jit_count,
      CUlibraryOption* options, void** values, unsigned count),
     load_library(library, image,
                  [&] { return real(library, image, jit, jit_values, jit_count, options, values, count); }));
HOOK(cuLibraryLoadFromFile,
     (CUlibrary * library, const char* path, CUjit_option* jit, void** jit_values, unsigned jit_count,
      CUlibraryOption* options, void** values, unsigned count),
     load_library(library, image_at(path).c_str(),
                  [&] { return real(library, path, jit, jit_values, jit_count, options, values, count); }));
HOOK(cuLinkAddData_v2,
     (CUlinkState link, CUjitInputType type, void* data, size_t size, const char* name, unsigned count,
      CUjit_option* options, void** values),
     add_to_link(link, type, data, size, name, count, options, values));
HOOK(cuModuleUnload, (CUmodule module), unloaded(real(module)));
HOOK(cuLibraryUnload, (CUlibrary library), unloaded(real(library)));

}  // namespace warpglass::check::runtime
