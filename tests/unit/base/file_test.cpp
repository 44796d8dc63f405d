#include "base/file.h"

#include <fcntl.h>
#include <gtest/gtest.h>

#include <cerrno>

#include "support/scratch_folder.h"

namespace warpglass {
namespace {

TEST(File, ReadsWhatWasWritten) {
  const testing::ScratchFolder folder;
  const std::string content = std::string(10000, 'x') + std::string("\0end", 4);
  const Descriptor file(open(folder.path("a").c_str(), O_RDWR | O_CREAT, 0600));
  ASSERT_EQ(write_all(file.get(), content), 0);
  EXPECT_EQ(read_file(folder.path("a")), content);
  EXPECT_EQ(read_at(file.get(), 10001, 2), "en");
  EXPECT_EQ(read_at(file.get(), 10001, 100), "end");
  EXPECT_EQ(read_at(file.get(), 20000, 100), "");
}

TEST(File, TellsAnEmptyFileFromAnUnreadableOne) {
  const testing::ScratchFolder folder;
  EXPECT_EQ(read_file(folder.write("empty", "")), "");
  EXPECT_EQ(read_file(folder.path("missing")), std::nullopt);
  EXPECT_EQ(read_file(folder.root()), std::nullopt);
}

TEST(File, AFailedWriteGivesItsErrno) {
  const Descriptor full(open("/dev/full", O_WRONLY));
  EXPECT_EQ(write_all(full.get(), "x"), ENOSPC);
}

TEST(Descriptor, IsClosedByItsLastOwner) {
  const int fd = open("/dev/null", O_RDONLY);
  {
    Descriptor last;
    EXPECT_FALSE(last);
    {
      Descriptor first(fd);
      last = std::move(first);
    }
    EXPECT_EQ(last.get(), fd);
    EXPECT_NE(fcntl(fd, F_GETFD), -1);
  }
  EXPECT_EQ(fcntl(fd, F_GETFD), -1);
}

}  // namespace
}  // namespace warpglass
