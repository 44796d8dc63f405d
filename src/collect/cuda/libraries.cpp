#include "collect/cuda/libraries.h"

#include "spool/cupti_search.h"

namespace warpglass::collect::cuda {
namespace {

SharedLibrary open_cupti(int driver_major, std::string& error) {
  for (int major = spool::kNewestCuptiMajor; major >= spool::kOldestCuptiMajor; --major) {
    if (SharedLibrary library = SharedLibrary::already_loaded(spool::cupti_soname(major))) return library;
  }
  error = "the driver supports only CUDA " + std::to_string(driver_major) + ", and Warpglass needs 12 or later";
  spool::load_libgcc();
  for (const std::string& candidate : spool::cupti_candidates(driver_major)) {
    SharedLibrary library = SharedLibrary::open(candidate);
    if (library) return library;
    error = library.error();
  }
  return {};
}

}  // namespace

std::optional<Driver> load_driver() {
  const SharedLibrary library = SharedLibrary::open("libcuda.so.1");
  Driver functions;
  bool complete = true;
  WARPGLASS_DRIVER(WARPGLASS_BIND_FUNCTION)
  if (!complete || functions.cuDriverGetVersion(&functions.version) != CUDA_SUCCESS) return std::nullopt;
  return functions;
}

std::optional<Cupti> load_cupti(const Driver& driver, std::string& error) {
  const SharedLibrary library = open_cupti(driver.version / 1000, error);
  if (!library) return std::nullopt;
  Cupti functions{.library = library};
  bool complete = true;
  WARPGLASS_REQUIRED_CUPTI(WARPGLASS_BIND_FUNCTION)
  if (!complete || functions.cuptiGetVersion(&functions.version) != CUPTI_SUCCESS) {
    error = "the library found is not CUPTI 12 or later";
    return std::nullopt;
  }
  WARPGLASS_OPTIONAL_CUPTI(WARPGLASS_BIND_FUNCTION)
  return functions;
}

std::string Cupti::describe(const char* call, CUptiResult result) const {
  const char* name = nullptr;
  cuptiGetResultString(result, &name);
  return std::string(call) + " gave " + (name == nullptr ? "error " + std::to_string(result) : name);
}

}  // namespace warpglass::collect::cuda
