#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cerrno>
#include <map>

#include "record/doctor/checks.h"

namespace warpglass::doctor {
namespace {

using enum Status;
using testing::HasSubstr;

Facts healthy() {
  return {.system = {.pci_gpus = 1,
                     .module_version = "580.65.06",
                     .nodes = {{"/dev/nvidia-uvm"}, {"/dev/nvidia0"}, {"/dev/nvidiactl"}},
                     .counters_admin_only = false},
          .driver = {.path = "/lib/libcuda.so.1", .cuda_version = 13000, .gpus = {{"H100", 90}}},
          .cupti = {.path = "/lib/libcupti.so.13", .version = 130001},
          .nvml = {.path = "/lib/libnvidia-ml.so.1"},
          .collector = {.path = "/lib/libwarpglass_collect.so", .has_cuda = true},
          .disassembler = "/bin/nvdisasm"};
}

class Doctor : public testing::Test {
 protected:
  // Also checks what holds for every verdict: problems, and only they, have a fix; and errors decide the outcome.
  void expect(std::string_view name, Status status, const std::string& detail, const std::string& fix = "") const {
    const std::vector<Check> checks = judge(facts);
    std::map<std::string_view, Verdict> verdicts;
    for (const Check& check : checks) {
      EXPECT_EQ(check.verdict.fix.empty(), check.verdict.status < kWarning) << check.name;
      verdicts[check.name] = check.verdict;
    }
    EXPECT_EQ(status_name(verdicts.at(name).status), status_name(status)) << verdicts.at(name).detail;
    EXPECT_THAT(verdicts.at(name).detail, HasSubstr(detail));
    EXPECT_THAT(verdicts.at(name).fix, HasSubstr(fix));
    EXPECT_FALSE(status == kError && can_record_cuda(checks));
  }

  void remove_driver() {
    facts = {
        .driver = {.load_error = "no such file"}, .cupti = {.path = facts.cupti.path}, .collector = facts.collector};
  }

  void fail_init(int status) {
    facts.driver.init_status = status;
    facts.driver.gpus.clear();
  }

  Facts facts = healthy();
};

TEST_F(Doctor, AHealthyMachinePassesEveryCheck) {
  for (const Check& check : judge(facts)) EXPECT_EQ(check.verdict.status, kOk) << check.name;
  EXPECT_TRUE(can_record_cuda(judge(facts)));
  expect("driver", kOk, "580.65.06, supports CUDA 13.0");
  expect("cupti", kOk, "13.0 (/lib/libcupti.so.13)");
}

TEST_F(Doctor, CountsEqualGpus) {
  facts.driver.gpus = {{"H100", 90}, {"H100", 90}, {"T4", 75}};
  expect("gpus", kOk, "2 x H100 (compute capability 9.0), 1 x T4 (compute capability 7.5)");
}

TEST_F(Doctor, SaysWhyThereIsNoDriver) {
  remove_driver();
  expect("driver", kError, "no NVIDIA GPU", "NVTX");
  for (const char* name : {"device_nodes", "gpus", "cupti", "nvml", "counters", "mig"}) expect(name, kSkipped, "");
  facts.system.pci_gpus = 1;
  expect("driver", kError, "but no driver", "ubuntu-drivers install");
  facts.system.nouveau = true;
  expect("driver", kError, "nouveau", "ubuntu-drivers install");
  facts.system.module_version = "580.65.06";
  expect("driver", kError, "no such file", "libcuda1");
  facts.system.platform = Platform::kWsl;
  expect("driver", kError, "WSL", "/usr/lib/wsl/lib");
}

TEST_F(Doctor, GivesEachContainerItsOwnWayToPassGpus) {
  for (const auto& [container, fix] : std::map<Container, std::string>{{Container::kDocker, "--gpus all"},
                                                                       {Container::kPodman, "nvidia.com/gpu=all"},
                                                                       {Container::kApptainer, "--nv"},
                                                                       {Container::kKubernetes, "nvidia.com/gpu: 1"},
                                                                       {Container::kOther, "/dev/nvidia*"}}) {
    facts = healthy();
    facts.system.container = container;
    expect("container", kOk, "with a GPU passed in");
    remove_driver();
    facts.system.container = container;
    expect("container", kError, "no GPU passed in", fix);
    expect("driver", kError, "container", fix);
  }
}

TEST_F(Doctor, ExplainsEachResultOfInit) {
  fail_init(34);
  expect("driver", kError, "/lib/libcuda.so.1 is the toolkit's stub", "LD_LIBRARY_PATH");
  for (const auto& [status, fix] : std::map<int, std::string>{{2, "ulimit -v"},
                                                              {802, "nvidia-fabricmanager"},
                                                              {803, "580.65.06"},
                                                              {804, "forward-compatibility"},
                                                              {805, "nvidia-cuda-mps-control"},
                                                              {999, "dmesg"}}) {
    fail_init(status);
    expect("driver", kError, "cuInit gave error " + std::to_string(status), fix);
    expect("gpus", kSkipped, "");
  }
}

TEST_F(Doctor, RefusesAnOldOrBrokenDriver) {
  facts.driver.cuda_version = 11080;
  expect("driver", kError, "CUDA 11.8", "525");
  facts.driver.failure = "cuInit crashed";
  expect("driver", kError, "cuInit crashed", "dmesg");
}

TEST_F(Doctor, BlamesHiddenGpusOnWhatHidesThem) {
  fail_init(100);
  expect("driver", kOk, "CUDA 13.0");
  expect("gpus", kError, "sees none", "inside a job");
  facts.system.visible_devices = "";
  expect("gpus", kError, "CUDA_VISIBLE_DEVICES is ''", "unset CUDA_VISIBLE_DEVICES");
}

TEST_F(Doctor, JudgesDeviceNodesOnlyWhereCudaFails) {
  facts.system.nodes[1].open_error = EACCES;
  expect("device_nodes", kOk, "");
  fail_init(100);
  expect("device_nodes", kError, "/dev/nvidia0", "usermod");
  facts.system.nodes[1].open_error = EPERM;
  expect("device_nodes", kError, "/dev/nvidia0", "control group");
  facts.system.nodes[1].open_error = ENXIO;
  expect("device_nodes", kError, "/dev/nvidia0", "modprobe");
  facts.system.nodes = {{"/dev/nvidiactl"}};
  expect("device_nodes", kError, "missing: /dev/nvidia-uvm, /dev/nvidia0", "nvidia-modprobe -u");
  facts.system.platform = Platform::kTegra;
  expect("device_nodes", kSkipped, "");
}

TEST_F(Doctor, NeedsAWholeCollector) {
  facts.collector.has_cuda = false;
  expect("collector", kError, "NVTX only", "./dev build");
  facts.collector.load_error = "no such file";
  expect("collector", kError, "no such file", "together");
}

TEST_F(Doctor, OffersTheCuptiThatFitsTheDriver) {
  facts.cupti = {};
  expect("cupti", kError, "none was found", "cuda-cupti=13");
  facts.driver.cuda_version = 12040;
  expect("cupti", kError, "none was found", "cuda-cupti=12");
  facts.cupti = {.lacks_libgcc = true};
  expect("cupti", kError, "needs libgcc_s.so.1", "libgcc-s1");
  facts.cupti = {.chosen = "/nowhere", .load_error = "/nowhere: no such file"};
  expect("cupti", kError, "/nowhere", "unset WARPGLASS_CUPTI");
  facts.cupti = healthy().cupti;
  expect("cupti", kError, "too new for a CUDA 12 driver", "cuda-cupti=12");
}

TEST_F(Doctor, OffersTheBundledCuptiUnlessThatIsWhatFails) {
  facts.cupti.bundled = {{12, "/a b/libcupti.so.12"}, {13, "/a b/libcupti.so.13"}};
  facts.driver.gpus = {{"V100", 70}};
  expect("cupti", kError, "no longer supports", "export WARPGLASS_CUPTI='/a b/libcupti.so.12'");
  facts.driver.gpus = {{"H100", 90}};
  facts.cupti.path = facts.cupti.bundled[13];
  facts.cupti.start_status = 15;
  expect("cupti", kError, "refuses to trace", "cuda-cupti=13");
}

TEST_F(Doctor, SaysHowToGetWhatABundleMayNotCarry) {
  facts.cupti.missing_neighbours = {"libnvperf_host.so", "libcheckpoint.so"};
  facts.disassembler.clear();
  facts.driver.cuda_version = 12080;
  facts.cupti.version = 26;
  expect("counter_libs", kWarning, "libnvperf_host.so and libcheckpoint.so", "cuda-cupti=12 cuda-cupti-dev");
  expect("nvdisasm", kWarning, "no SASS", "cuda-nvdisasm=12");
  facts.disassembler_chosen = true;
  expect("nvdisasm", kWarning, "WARPGLASS_NVDISASM names no program", "unset WARPGLASS_NVDISASM");
  EXPECT_TRUE(can_record_cuda(judge(facts)));
  facts.cupti = {};
  expect("counter_libs", kSkipped, "no CUPTI");
}

TEST_F(Doctor, MatchesCuptiToTheGpu) {
  facts.driver.gpus = {{"V100", 70}};
  expect("cupti", kError, "no longer supports the V100", "cuda-cupti=12");
  facts.cupti.version = 24;
  expect("cupti", kOk, "12.6");
  facts.driver.gpus = {{"B200", 100}};
  expect("cupti", kError, "too old for the B200", "cuda-cupti=13");
  facts.cupti.version = 26;
  expect("cupti", kOk, "12.8");
  facts.driver.gpus = {{"GB10", 121}};
  expect("cupti", kError, "too old for the GB10");
  facts.cupti.version = 28;
  expect("cupti", kOk, "12.9");
  facts.cupti.version = 17;
  expect("cupti", kError, "older than Warpglass supports");
  facts.cupti.version = 140000;
  expect("cupti", kError, "newer than Warpglass supports");
}

TEST_F(Doctor, ExplainsEachRefusalOfCupti) {
  for (const auto& [status, fix] : std::map<int, std::string>{{15, "upgrade the driver"},
                                                              {33, "enable_profiling"},
                                                              {35, "root"},
                                                              {39, "Another tool"},
                                                              {41, "confidential"},
                                                              {42, "CMP"}}) {
    facts.cupti.start_status = status;
    expect("cupti", kError, "refuses to trace: error " + std::to_string(status), fix);
  }
  facts.cupti.failure = "cuptiSubscribe crashed";
  expect("cupti", kError, "cuptiSubscribe crashed");
}

TEST_F(Doctor, RecordsWithoutNvml) {
  facts.nvml.init_status = 18;
  expect("nvml", kWarning, "error 18", "reboot");
  facts.nvml = {.failure = "nvmlInit_v2 crashed"};
  expect("nvml", kWarning, "crashed", "dmesg");
  facts.nvml = {.load_error = "no such file"};
  expect("nvml", kWarning, "clocks", "libnvidia-ml1");
  expect("mig", kSkipped, "");
  EXPECT_TRUE(can_record_cuda(judge(facts)));
}

TEST_F(Doctor, RecordsWithoutCounters) {
  facts.system.counters_admin_only = true;
  expect("counters", kWarning, "lacks CAP_SYS_ADMIN", "NVreg_RestrictProfilingToAdminUsers=0");
  EXPECT_TRUE(can_record_cuda(judge(facts)));
  facts.system.container = Container::kDocker;
  facts.system.cap_perfmon = true;
  expect("counters", kWarning, "CAP_PERFMON", "--cap-add SYS_ADMIN");
  facts.system.cap_sys_admin = true;
  expect("counters", kOk, "has CAP_SYS_ADMIN");
  facts.system.user_namespace = true;
  expect("counters", kWarning, "user namespace", "NVreg_RestrictProfilingToAdminUsers=0");
}

TEST_F(Doctor, MigNeedsAnInstance) {
  facts.nvml.mig_gpus = {{1, 7}};
  expect("mig", kOk, "7 on GPU 1");
  facts.nvml.mig_gpus = {{1, 0}};
  expect("mig", kWarning, "GPU 1", "nvidia-smi -i 1 -mig 0");
  fail_init(100);
  expect("mig", kError, "GPU 1", "nvidia-smi mig -i 1");
}

TEST_F(Doctor, WarnsOfMpsAndOtherTools) {
  facts.system.mps_folder = "/tmp/nvidia-mps";
  facts.system.injections = {{"CUDA_INJECTION64_PATH", "/a.so"}, {"NVTX_INJECTION64_PATH", "/b.so"}};
  expect("mps", kWarning, "/tmp/nvidia-mps", "echo quit");
  expect("injection", kWarning, "/b.so", "unset CUDA_INJECTION64_PATH NVTX_INJECTION64_PATH");
  EXPECT_TRUE(can_record_cuda(judge(facts)));
}

}  // namespace
}  // namespace warpglass::doctor
