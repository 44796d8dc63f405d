// Where the collector looks for CUPTI, shared with `doctor` so that both find the same one.
#pragma once

#include <glob.h>
#include <link.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::spool {

constexpr const char* kCuptiVariable = "WARPGLASS_CUPTI";
constexpr int kOldestCuptiMajor = 12;
constexpr int kNewestCuptiMajor = 13;

inline std::string cupti_soname(int major) { return "libcupti.so." + std::to_string(major); }

// The Python package folder that this process has loaded a library from, if any.
inline std::string loaded_site_packages() {
  std::string folder;
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t, void* found) {
        constexpr std::string_view kMarker = "-packages/";
        const std::string_view path = module->dlpi_name == nullptr ? "" : module->dlpi_name;
        const size_t at = path.rfind(kMarker);
        if (at == std::string_view::npos) return 0;
        *static_cast<std::string*>(found) = path.substr(0, at + kMarker.size() - 1);
        return 1;
      },
      &folder);
  return folder;
}

// Names to give dlopen, best first. A CUPTI newer than the driver does not work, and an older one does. A Python
// environment's own copy comes first, since its packages would get ours instead when they ask by name.
inline std::vector<std::string> cupti_candidates(int driver_major) {
  const auto variable = [](const char* name) { return std::string(std::getenv(name) ? std::getenv(name) : ""); };
  if (!variable(kCuptiVariable).empty()) return {variable(kCuptiVariable)};

  std::vector<std::string> candidates;
  for (int major = std::min(driver_major, kNewestCuptiMajor); major >= kOldestCuptiMajor; --major) {
    const auto add = [&](const std::string& root, const std::string& folders) {
      glob_t found{};
      const std::string pattern = root + folders + cupti_soname(major);
      if (!root.empty() && glob(pattern.c_str(), GLOB_BRACE, nullptr, &found) == 0) {
        candidates.insert(candidates.end(), found.gl_pathv, found.gl_pathv + found.gl_pathc);
      }
      globfree(&found);
    };
    add(loaded_site_packages(), "/nvidia/cu*/lib/");
    candidates.push_back(cupti_soname(major));
    for (const std::string& toolkit : {variable("CUDA_HOME"), variable("CUDA_PATH"), variable("CONDA_PREFIX"),
                                       std::string("{/usr/local/cuda,/usr/local/cuda-*,/opt/cuda}")}) {
      add(toolkit, "/{lib64,lib,extras/CUPTI/lib64}/");
    }
    for (const char* environment : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
      add(variable(environment), "/lib/python3*/site-packages/nvidia/cu*/lib/");
    }
  }
  return candidates;
}

}  // namespace warpglass::spool
