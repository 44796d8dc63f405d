#include "spool/cupti_search.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/scratch_folder.h"

namespace warpglass::spool {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class CuptiSearch : public ::testing::Test {
 protected:
  CuptiSearch() {
    unsetenv(kCuptiVariable);
    put("[a] bundle/lib/warpglass/cupti-12/libcupti.so.12", "");
    put("[a] bundle/lib/warpglass/cupti-13/libcupti.so.13", "");
  }

  void put(const std::string& name, std::string_view text) const {
    std::filesystem::create_directories(std::filesystem::path(folder.path(name)).parent_path());
    folder.write(name, text);
  }

  // Of this machine's own, only the bare names are kept.
  std::vector<std::string> order(int driver_major, OldGpus old_gpus) const {
    std::vector<std::string> found;
    for (const std::string& name : cupti_candidates(driver_major, old_gpus, folder.path("[a] bundle"))) {
      const std::string major = name.substr(name.size() - 2);
      if (name.starts_with(folder.root())) found.push_back("bundled " + major);
      if (name.starts_with("libcupti")) found.push_back("own " + major);
    }
    return found;
  }

  testing::ScratchFolder folder;
};

TEST_F(CuptiSearch, PicksByDriverAndGpus) {
  EXPECT_THAT(order(14, OldGpus::kNone), ElementsAre("own 13", "own 12", "bundled 13", "bundled 12"));
  EXPECT_THAT(order(13, OldGpus::kSome), ElementsAre("own 13", "own 12", "bundled 12", "bundled 13"));
  EXPECT_THAT(order(13, OldGpus::kAll), ElementsAre("own 12", "bundled 12", "own 13", "bundled 13"));
  EXPECT_THAT(order(12, OldGpus::kNone), ElementsAre("own 12", "bundled 12"));
  EXPECT_THAT(order(11, OldGpus::kNone), IsEmpty());
}

TEST_F(CuptiSearch, TellsOldGpusByTheirPciIds) {
  EXPECT_EQ(find_old_gpus(folder.path("nvidia")), OldGpus::kNone);
  put("nvidia/0000:01:00.0/device", "0x1db6\n");  // a V100
  EXPECT_EQ(find_old_gpus(folder.path("nvidia")), OldGpus::kAll);
  put("nvidia/0000:02:00.0/device", "0x1e02\n");  // a Titan RTX
  EXPECT_EQ(find_old_gpus(folder.path("nvidia")), OldGpus::kSome);
  put("nvidia/0000:01:00.0/device", "0x2330\n");  // an H100
  EXPECT_EQ(find_old_gpus(folder.path("nvidia")), OldGpus::kNone);
}

}  // namespace
}  // namespace warpglass::spool
