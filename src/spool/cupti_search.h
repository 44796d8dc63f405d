// Where the collector looks for CUPTI, shared with `doctor` so that both find the same one.
#pragma once

#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "base/shared_library.h"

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

inline std::vector<std::string> paths_matching(const std::string& pattern) {
  glob_t found{};
  std::vector<std::string> paths;
  if (glob(pattern.c_str(), GLOB_BRACE, nullptr, &found) == 0)
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

// The folder that holds our bin/ and lib/, whether this is the program or one of its libraries.
[[gnu::visibility("hidden")]] inline std::string installed_folder() {
  static const char kInThisFile = 0;
  Dl_info ignored{};
  void* found = nullptr;
  if (dladdr1(&kInThisFile, &ignored, &found, RTLD_DL_LINKMAP) == 0) return "";
  const char* loaded_as = static_cast<link_map*>(found)->l_name;
  std::array<char, PATH_MAX> real{};
  if (realpath(*loaded_as == '\0' ? "/proc/self/exe" : loaded_as, real.data()) == nullptr) return "";
  const std::string file = real.data();
  return file.substr(0, file.rfind('/', file.rfind('/') - 1));
}

// The copy that a bundle carries; empty if there is none.
inline std::string bundled_cupti(int major, const std::string& folder = installed_folder()) {
  const std::string path = folder + "/lib/warpglass/cupti-" + std::to_string(major) + '/' + cupti_soname(major);
  return access(path.c_str(), R_OK) == 0 ? path : "";
}

// CUPTI needs this library, which the smallest images lack. The bundle's copy is for those alone: once loaded, it is
// also the one that the program gets.
inline void load_libgcc() {
  const std::string name = "libgcc_s.so.1";
  if (!SharedLibrary::open(name)) SharedLibrary::open(installed_folder() + "/lib/warpglass/libgcc/" + name);
}

// CUPTI 13 dropped the GPUs before Turing.
enum class OldGpus : char { kNone, kSome, kAll };

// The driver cannot be asked, since it loads the collector while it starts. PCI ids rise with the generations.
inline OldGpus find_old_gpus(const std::string& driver_folder = "/sys/bus/pci/drivers/nvidia") {
  constexpr unsigned long kFirstTuringId = 0x1e00;
  const std::vector<std::string> files = paths_matching(driver_folder + "/*:*/device");
  const size_t old = std::ranges::count_if(files, [](const std::string& path) {
    std::array<char, 16> text{};
    FILE* file = std::fopen(path.c_str(), "re");
    if (file == nullptr) return false;
    const bool read = std::fgets(text.data(), text.size(), file) != nullptr;
    std::fclose(file);
    return read && std::strtoul(text.data(), nullptr, 16) < kFirstTuringId;
  });
  if (old == 0) return OldGpus::kNone;
  return old == files.size() ? OldGpus::kAll : OldGpus::kSome;
}

inline std::string variable_or_empty(const char* name) { return std::getenv(name) ? std::getenv(name) : ""; }

// A Python environment's own copy comes first, since its packages would get ours instead when they ask by name.
inline std::vector<std::string> machines_own_cuptis(int major) {
  std::vector<std::string> names;
  const auto add = [&](const std::string& root, const std::string& folders) {
    if (!root.empty()) std::ranges::copy(paths_matching(root + folders + cupti_soname(major)), back_inserter(names));
  };
  add(loaded_site_packages(), "/nvidia/cu*/lib/");
  names.push_back(cupti_soname(major));
  for (const std::string& toolkit :
       {variable_or_empty("CUDA_HOME"), variable_or_empty("CUDA_PATH"), variable_or_empty("CONDA_PREFIX"),
        std::string("{/usr/local/cuda,/usr/local/cuda-*,/opt/cuda}")}) {
    add(toolkit, "/{lib64,lib,extras/CUPTI/lib64}/");
  }
  for (const char* environment : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    add(variable_or_empty(environment), "/lib/python3*/site-packages/nvidia/cu*/lib/");
  }
  return names;
}

// Names to give dlopen, best first. A CUPTI newer than the driver does not work, and an older one does. The bundle's
// come after the machine's own, since only those have the libraries for counters beside them.
inline std::vector<std::string> cupti_candidates(int driver_major, OldGpus old_gpus = find_old_gpus(),
                                                 const std::string& folder = installed_folder()) {
  if (const std::string chosen = variable_or_empty(kCuptiVariable); !chosen.empty()) return {chosen};

  enum Rank : char { kOwn, kBundled, kBundledForSomeGpus, kForNoGpu, kRanks };
  std::array<std::vector<std::string>, kRanks> ranked;
  for (int major = std::min(driver_major, kNewestCuptiMajor); major >= kOldestCuptiMajor; --major) {
    const OldGpus dropped = major >= 13 ? old_gpus : OldGpus::kNone;
    const auto list = [&](Rank rank) { return back_inserter(ranked[dropped == OldGpus::kAll ? kForNoGpu : rank]); };
    std::ranges::copy(machines_own_cuptis(major), list(kOwn));
    if (const std::string bundled = bundled_cupti(major, folder); !bundled.empty())
      list(dropped == OldGpus::kSome ? kBundledForSomeGpus : kBundled) = bundled;
  }
  std::vector<std::string> candidates;
  for (const std::vector<std::string>& names : ranked) std::ranges::copy(names, back_inserter(candidates));
  return candidates;
}

}  // namespace warpglass::spool
