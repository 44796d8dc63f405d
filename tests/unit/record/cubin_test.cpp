#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "base/error.h"
#include "base/file.h"
#include "record/source/disassembler.h"
#include "record/source/line_table.h"
#include "record/source/ptx_text.h"
#include "support/error_message.h"

namespace warpglass::record {
namespace {

using namespace std::chrono_literals;
using namespace std::string_view_literals;
using ::testing::ElementsAre;
using ::testing::Key;

TEST(Listings, HaveInstructionsLabelsAndLiveRegisters) {
  const Listings listings = parse_listings(
      "//--------- .text.f ---------\n"
      "\t.section\t.text.f,\"ax\",@progbits\n"
      "\t.sectioninfo\t@\"SHI_REGISTERS=8\"\n"
      "f:                                          // |     |     |\n"
      "        /*0000*/       NOP ;                // |     |  1  |\n"
      ".L_x_1:                                     // |  4  |     |\n"
      "        /*10010*/ @!P0 BRA `(.L_x_1);       // |  12 |  1  |\n"
      "\t.section\t.text.g,\"ax\",@progbits\n"
      "        /*0000*/       STL [R1], R2 (*\"SpillRefill\"*);\n");
  const auto described = [&](const char* section, uint64_t offset) {
    const SassInstruction& instruction = listings.at(section).at(offset);
    return std::tuple(instruction.text, instruction.label, instruction.live_registers);
  };
  EXPECT_EQ(described(".text.f", 0), std::tuple("NOP", "", 0));
  EXPECT_EQ(described(".text.f", 0x10010), std::tuple("@!P0 BRA `(.L_x_1)", ".L_x_1", 12));
  EXPECT_EQ(described(".text.g", 0), std::tuple("STL [R1], R2", "", report::kNull));
}

TEST(PtxText, GivesWholeFunctionsAndNoOthers) {
  const PtxText text(
      ".extern .func d();\0.func a()\0{\0{ x }\0}\0.entry b()\0{\0\0ld {r1, r2};\0}\0.entry c()\0{\0}"sv);
  EXPECT_THAT(text.functions_around({9, 1000}), ElementsAre(Key(6), Key(7), Key(9), Key(10)));
  EXPECT_THAT(text.functions_around({2, 4}), ElementsAre(Key(2), Key(3), Key(4), Key(5)));
}

TEST(RunTool, GivesOutputOrSaysWhyNot) {
  const auto run = [](const char* script, std::chrono::milliseconds time) {
    return run_tool({"/bin/sh", "-c", script}, "input", Deadline::clock::now() + time);
  };
  EXPECT_EQ(run("cat /dev/stdin", 60s), "input");
  EXPECT_EQ(testing::error_message([&] { run("echo why >&2; echo more >&2; false", 60s); }), "failed: why");
  EXPECT_EQ(testing::error_message([&] { run("sleep 1000", 20ms); }), "ran out of time");
}

// How many instructions of a function have a line.
size_t instructions_with_lines(std::string_view image) try {
  const Cubin cubin(image);
  const auto address = cubin.address_of("_Z8inliningPfi");
  if (!address) return 0;
  const Cubin::Function& function = cubin.function_in(address->section);
  cubin.spills(function);
  const LineTable lines(cubin, LineTable::kSource);
  size_t count = 0;
  for (uint64_t offset = 0; offset < function.bytes; offset += Cubin::kInstructionBytes) {
    count += lines.find(function, offset) != nullptr ? 1 : 0;
  }
  return count;
} catch (const Error&) {
  return 0;
}

TEST(Cubin, DamageCostsLinesAndNothingWorse) {
  const auto image =
      read_file(std::filesystem::read_symlink("/proc/self/exe").parent_path() / "programs/planted.cubin");
  if (!image) GTEST_SKIP() << "needs nvcc 12 or later";
  const size_t whole = instructions_with_lines(*image);
  ASSERT_GT(whole, 30);
  const std::string_view lines = Cubin(*image).elf().section(LineTable::kSource)->bytes;
  std::mt19937 random(1);
  size_t harmed = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string damaged = *image;
    damaged[lines.data() - image->data() + random() % lines.size()] = static_cast<char>(random());
    for (int i = 0; i < 20; ++i) damaged[random() % damaged.size()] = static_cast<char>(random());
    harmed += instructions_with_lines(damaged) < whole ? 1 : 0;
  }
  EXPECT_GT(harmed, 0);
}

}  // namespace
}  // namespace warpglass::record
