// What records a program: the collector, CUPTI, and the files of NVIDIA's that a bundle may not carry.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/words.h"
#include "record/cupti_version.h"
#include "record/doctor/judges.h"
#include "record/source/disassembler.h"
#include "spool/cupti_search.h"

namespace warpglass::doctor {

namespace {

// Results of CUPTI's calls.
constexpr int kVirtualGpu = 33;
constexpr int kInsufficientPrivileges = 35;
constexpr int kMultipleSubscribers = 39;
constexpr int kVirtualGpuWithoutPrivileges = 40;
constexpr int kConfidentialComputing = 41;
constexpr int kMiningGpu = 42;

using Release = record::CudaRelease;

// Only its name tells 11.8 from 12.0.
Release release_of(const Cupti& cupti) {
  const Release release = record::release_of_cupti(cupti.version);
  return release.major == 12 && cupti.path.find(".so.11") != std::string::npos ? Release{11, 0} : release;
}

// The first release that knows a GPU. An older one may run on it without an error, and record nothing.
Release first_release_for(const Gpu& gpu) {
  if (gpu.capability < 100) return {12, 0};
  if (gpu.capability == 110) return {13, 0};
  return gpu.capability == 103 || gpu.capability == 121 ? Release{12, 9} : Release{12, 8};
}

bool dropped_in_13(const Gpu& gpu) { return gpu.capability < 75; }

// The newest CUPTI that suits both the driver and the GPUs.
int best_major(const Driver& driver) {
  if (std::any_of(driver.gpus.begin(), driver.gpus.end(), dropped_in_13)) return 12;
  if (driver.cuda_version == 0) return spool::kNewestCuptiMajor;
  return std::clamp(driver.cuda_version / 1000, spool::kOldestCuptiMajor, spool::kNewestCuptiMajor);
}

// Only the second package has the libraries for counters. With no driver, 13.1 can still list them and 13.2 cannot.
std::string install_fix(const Driver& driver) {
  const int major = best_major(driver);
  return fmt::format(
      "Install CUPTI {0}, which needs no root, and name it:\n"
      "  micromamba create -y -p ~/cupti-{0} -c conda-forge cuda-cupti={0}{3} cuda-cupti-dev\n"
      "  export {1}=~/cupti-{0}/lib/{2}",
      major, spool::kCuptiVariable, spool::cupti_soname(major), driver.cuda_version == 0 && major == 13 ? ".1" : "");
}

std::string other_cupti_fix(const Facts& facts) {
  const auto bundled = facts.cupti.bundled.find(best_major(facts.driver));
  if (bundled == facts.cupti.bundled.end() || bundled->second == facts.cupti.path) return install_fix(facts.driver);
  return fmt::format("Name the CUPTI that came with Warpglass:\n  export {}={}", spool::kCuptiVariable,
                     shell_join({&bundled->second, 1}));
}

Verdict judge_missing_cupti(const Facts& facts) {
  if (facts.cupti.lacks_libgcc) {
    return {Status::kError, "it needs libgcc_s.so.1, which is not installed",
            "Install libgcc-s1 (Debian, Ubuntu) or libgcc (RHEL), or put a copy's folder in LD_LIBRARY_PATH."};
  }
  if (!facts.cupti.chosen.empty()) {
    return {Status::kError, fmt::format("{} names no CUPTI: {}", spool::kCuptiVariable, facts.cupti.load_error),
            fmt::format("Set it to the full path of a libcupti.so.{}, or let Warpglass search:\n  unset {}",
                        best_major(facts.driver), spool::kCuptiVariable)};
  }
  return {Status::kError, "none was found; only programs that bring their own, as PyTorch does, can be recorded",
          install_fix(facts.driver)};
}

// Why this release cannot work here; empty if it can.
std::string mismatch(Release release, const Driver& driver) {
  if (release.major < spool::kOldestCuptiMajor) return "is older than Warpglass supports";
  if (release.major > spool::kNewestCuptiMajor) return "is newer than Warpglass supports";
  if (release.major > driver.cuda_version / 1000) {
    return fmt::format("is too new for a CUDA {} driver", driver.cuda_version / 1000);
  }
  for (const Gpu& gpu : driver.gpus) {
    if (release < first_release_for(gpu)) return "is too old for the " + gpu.name;
    if (release.major >= 13 && dropped_in_13(gpu)) return "no longer supports the " + gpu.name;
  }
  return "";
}

std::string refusal_fix(const Facts& facts) {
  switch (facts.cupti.start_status) {
    case kInsufficientPrivileges:
      return "Here even tracing needs privileges. Run as root, or see the fix for `counters`.";
    case kMultipleSubscribers:
      return "Another tool has taken CUPTI. Run outside it, and stop it from being preloaded:\n  unset LD_PRELOAD";
    case kVirtualGpu:
    case kVirtualGpuWithoutPrivileges:
      return "Ask the host's administrator to set enable_profiling=1 for this virtual GPU.";
    case kConfidentialComputing:
      return "Ask the host's administrator to turn the GPU's confidential computing mode to devtools or off.";
    case kMiningGpu:
      return "CUPTI does not support CMP cards. Use another GPU.";
    default:
      return other_cupti_fix(facts) + "\nIf that is refused too, upgrade the driver.";
  }
}

}  // namespace

Verdict judge_collector(const Facts& facts) {
  const Collector& collector = facts.collector;
  if (const std::string why = collector.load_error + collector.failure; !why.empty()) {
    return {
        Status::kError, why,
        "Keep bin/ and lib/ together, and link to bin/warpglass rather than copy it. To build both, in the source:\n"
        "  ./dev build"};
  }
  if (!collector.has_cuda) {
    return {Status::kError, collector.path + " was built without CUPTI's headers, and records NVTX only",
            "Build again with a network, or with CUDA_HOME naming a CUDA 13 toolkit:\n  ./dev build"};
  }
  return {Status::kOk, collector.path};
}

Verdict judge_cupti(const Facts& facts) {
  const Cupti& cupti = facts.cupti;
  if (!cupti.failure.empty()) return {Status::kError, cupti.failure, install_fix(facts.driver)};
  if (cupti.path.empty()) return judge_missing_cupti(facts);
  if (facts.driver.gpus.empty() || !facts.driver.failure.empty()) {
    return {Status::kSkipped, cupti.path + " was found, but cannot be tried without a GPU"};
  }

  std::string name = cupti.path;
  if (cupti.version != 0) {
    const Release release = release_of(cupti);
    if (release.major >= spool::kOldestCuptiMajor) name = fmt::format("{}.{} ({})", release.major, release.minor, name);
    if (const std::string why = mismatch(release, facts.driver); !why.empty()) {
      return {Status::kError, name + " " + why, other_cupti_fix(facts)};
    }
  }
  if (cupti.start_status != 0) {
    return {Status::kError, name + " refuses to trace: " + error_text(cupti.start_status, cupti.start_error),
            refusal_fix(facts)};
  }
  return {Status::kOk, name + " starts tracing"};
}

Verdict judge_counter_libraries(const Facts& facts) {
  const Cupti& cupti = facts.cupti;
  if (cupti.path.empty() || !cupti.failure.empty()) return {Status::kSkipped, "there is no CUPTI that works"};
  if (cupti.missing_neighbours.empty()) return {Status::kOk, "CUPTI has its libraries for hardware counters"};
  return {Status::kWarning,
          fmt::format("CUPTI lacks {}, which `metrics`, --counters, --gpu-metrics and --source use; tracing does not",
                      listed(cupti.missing_neighbours, "and")),
          install_fix(facts.driver)};
}

Verdict judge_disassembler(const Facts& facts) {
  if (!facts.disassembler.empty()) return {Status::kOk, facts.disassembler};
  if (facts.disassembler_chosen) {
    return {Status::kWarning,
            fmt::format("{} names no program, so --source records no SASS", record::kDisassemblerVariable),
            fmt::format("Set it to the full path of nvdisasm, or let Warpglass search:\n  unset {}",
                        record::kDisassemblerVariable)};
  }
  return {Status::kWarning, "none was found, so --source records no SASS",
          fmt::format("Install it, which needs no root, and name it:\n"
                      "  micromamba create -y -p ~/nvdisasm -c conda-forge cuda-nvdisasm={}\n"
                      "  export {}=~/nvdisasm/bin/nvdisasm",
                      best_major(facts.driver), record::kDisassemblerVariable)};
}

}  // namespace warpglass::doctor
