#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "base/units.h"
#include "record/doctor/gather.h"
#include "record/doctor/probe.h"

namespace warpglass::doctor {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

constexpr int64_t kPatience = 60 * kSecond;

ProbeResult probe_that(void (*misbehave)(), int64_t timeout_ns = kPatience) {
  return run_probe(
      [&](const Findings& findings) {
        findings.add("found", 1);
        findings.add("found", 2);
        findings.step("cuInit");
        misbehave();
      },
      timeout_ns);
}

TEST(Probe, KeepsWhatWasFoundBeforeACrash) {
  const ProbeResult result = probe_that([] { raise(SIGABRT); });
  EXPECT_THAT(result.numbers("found"), ElementsAre(1, 2));
  EXPECT_EQ(result.failure, "cuInit crashed (Aborted)");
}

TEST(Probe, TellsAnEndFromAnExitAndAHang) {
  EXPECT_EQ(probe_that([] {}).failure, "");
  EXPECT_EQ(probe_that([] { _exit(0); }).failure, "cuInit ended the process with status 0");
  EXPECT_THAT(probe_that([] { pause(); }, kSecond).failure, StartsWith("cuInit did not return within"));
}

class FakeRoot : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root); }

  void write(const std::string& path, const std::string& text = "") const {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  }

  const std::filesystem::path root = testing::TempDir() + "doctor-root-" + std::to_string(getpid());
};

TEST_F(FakeRoot, ReadsTheDriversFiles) {
  write("proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.65.06  Release\n");
  write("proc/driver/nvidia/params", "ModifyDeviceFiles: 1\nRmProfilingAdminOnly: 1\nEnableMSI: 0\n");
  for (const char* node : {"nvidia3", "nvidiactl", "nvidia-uvm", "nvidia-modeset", "null"}) {
    write(std::string("dev/") + node);
  }
  for (const std::string kind : {"0x030200", "0x040300"}) {  // a GPU and its sound device
    write("sys/bus/pci/devices/" + kind + "/vendor", "0x10de\n");
    write("sys/bus/pci/devices/" + kind + "/class", kind + "\n");
  }
  const System system = read_system(root);
  EXPECT_EQ(system.module_version, "580.65.06");
  EXPECT_EQ(system.counters_admin_only, true);
  EXPECT_EQ(system.pci_gpus, 1);
  std::vector<std::string> paths;
  for (const DeviceNode& node : system.nodes) paths.push_back(node.path);
  EXPECT_THAT(paths, ElementsAre("/dev/nvidia-uvm", "/dev/nvidia3", "/dev/nvidiactl"));
}

TEST_F(FakeRoot, ReadsPrivilegesAndTheContainer) {
  unsetenv("KUBERNETES_SERVICE_HOST");
  write("proc/self/status", "CapPrm:\t000001ffffffffff\nCapEff:\t0000004000000000\n");
  write("proc/self/uid_map", "         0          0 4294967295\n");
  write(".dockerenv");
  System system = read_system(root);
  EXPECT_TRUE(system.cap_perfmon);
  EXPECT_FALSE(system.cap_sys_admin || system.user_namespace || system.counters_admin_only.has_value());
  EXPECT_EQ(system.container, Container::kDocker);

  write("proc/self/status", "CapEff:\t0000000000200000\n");
  write("proc/self/uid_map", "0 1000 1\n");
  write("run/.containerenv");
  system = read_system(root);
  EXPECT_TRUE(system.cap_sys_admin && system.user_namespace);
  EXPECT_EQ(system.container, Container::kPodman);
}

}  // namespace
}  // namespace warpglass::doctor
