#include <gmock/gmock.h>

#include <random>

#include "base/file.h"
#include "check/device/embedded.h"
#include "check/ptx/draft.h"
#include "check/session/rewriting.h"
#include "support/any_ptx.h"

namespace warpglass::check::ptx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string forms() { return read_file(WARPGLASS_SOURCE_DIR "/tests/ptx/forms.ptx").value(); }

std::string kernel_with(const std::string& body) {
  return ".version 8.0\n.target sm_90\n.address_size 64\n"
         ".entry k(.param .u64 a, .param .u64 b, .param .u64 n) { .shared .b8 s[64]; .shared .b8 t[64];\n"
         ".reg .b64 %a, %b, %n, %x, %y; .reg .b32 %r, %s; .reg .pred %p;\n"
         "ld.param.u64 %x, [a]; cvta.to.global.u64 %a, %x; ld.param.u64 %y, [b]; cvta.to.global.u64 %b, %y;\n"
         "ld.param.u64 %n, [n]; { .reg .b64 %x, %y;\n" +
         body + "\n} }";
}

// Of the last access.
std::string root_of(const std::string& body) {
  const Module module(kernel_with(body));
  Sites sites(module);
  const Draft draft(module, module.functions.at(0), sites);
  const Root root = draft.roots.of(draft.effects[draft.runs.back().last].accesses.at(0));
  return root.variable == nullptr ? "none" : std::string(root.variable->name);
}

TEST(Roots, FollowSumsAndLoops) {
  EXPECT_EQ(root_of("add.s64 %x, %n, %b; st.global.u8 [%x], 0;"), "b");
  EXPECT_EQ(root_of("mov.b64 %x, %a; l: st.global.u8 [%x], 0; add.s64 %x, %x, 4; @%p bra l;"), "a");
  EXPECT_EQ(root_of("add.s64 %x, %a, 15; and.b64 %y, %x, -16; st.global.u8 [%y], 0;"), "a");
  EXPECT_EQ(root_of("mov.u32 %r, t; mad.lo.s32 %s, %tid.x, 4, %r; st.shared.u8 [%s], 0;"), "t");
}

TEST(Roots, AreUnknownInAnyDoubt) {
  EXPECT_EQ(root_of("selp.b64 %x, %a, %b, %p; st.global.u8 [%x], 0;"), "none");
  EXPECT_EQ(root_of("sub.s64 %y, %b, %a; add.s64 %x, %a, %y; st.global.u8 [%x], 0;"), "none");
  EXPECT_EQ(root_of("mov.u32 %r, s; l: st.shared.u8 [%r], 0; mov.u32 %r, t; @%p bra l;"), "none");
  EXPECT_EQ(root_of("ld.global.u64 %x, [%a]; and.b64 %y, %a, 15; add.s64 %x, %x, %y; st.u8 [%x], 0;"), "none");
}

TEST(Module, ReadsAccessesAndTheUsersLines) {
  const Module module(forms());
  ASSERT_EQ(module.functions.size(), 2U);
  EXPECT_EQ(module.variables.at("weights").bytes, 16U);
  const Function& kernel = module.functions[1];
  const auto load = std::ranges::find(kernel.body, "ld.global.nc.v4.f32", &Statement::opcode);
  const Access access = effects_of(module, kernel, *load).accesses.at(0);
  EXPECT_EQ(std::tuple(load->guard, access.base, access.offset, access.bytes), std::tuple("%p1", "%rd5", 16, 16U));
  EXPECT_THAT(access.values, ElementsAre("%f1", "%f2", "_", "%f4"));
  const Sites::Line line = Sites(module).line_of(*load);
  EXPECT_EQ(std::tuple(line.file, line.line), std::tuple("/home/ada/café x/forms.cu", 8));
}

TEST(Module, NamesTheLineThatItDoesNotUnderstand) {
  EXPECT_THAT([] { Module(".version 8.0\n.target sm_90\n.address_size 64\n#include <x>\n"); },
              testing::ThrowsMessage<Error>(HasSubstr("line 4")));
  EXPECT_THAT([] { Module(".version 8.0\n.target sm_90\n.address_size 32\n"); },
              testing::ThrowsMessage<Error>(HasSubstr("64 bits")));
}

TEST(Rewriter, TakesOrRefusesAnyMutation) {
  if (kChecksPtx.empty()) GTEST_SKIP() << "built without a CUDA compiler";
  const std::string original = forms();
  std::mt19937 random(9);
  int rewritten = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string text = original;
    for (size_t edits = 1 + random() % 3; edits > 0; --edits) {
      const size_t at = random() % text.size();
      text.replace(at, random() % 12, original.substr(random() % original.size(), random() % 12));
    }
    rewritten += rewrite_or_refuse(text, 1 + random() % kAllTools) ? 1 : 0;
  }
  EXPECT_GT(rewritten, 300);
  EXPECT_LT(rewritten, 1500);
}

TEST(Rewriting, SaysWhyAKernelRunsUnchanged) {
  const Options options;
  Rewriting rewriting(options);
  Message request;
  request << "" << Packing::kNone << 0 << kernel_with("@@;") + "\n#pragma";
  std::vector<std::string> kernels;
  EXPECT_EQ(rewriting.rewrite(request, kernels), "");
  const Coverage coverage = rewriting.coverage_of("k", "");
  EXPECT_EQ(coverage.level, Level::kGuards);
  EXPECT_THAT(coverage.reason, HasSubstr("ran unchanged, because line 8 of the PTX"));
}

std::string entry(uint16_t kind, uint32_t architecture, const std::string& payload) {
  const FatbinEntry head{
      .kind = kind, .size = sizeof head, .payload_size = payload.size(), .architecture = architecture};
  return std::string(reinterpret_cast<const char*>(&head), sizeof head) + payload;
}

TEST(Fatbin, GivesOnlyPtxThatStandsForTheCodeThatWouldRun) {
  const std::string old = entry(FatbinEntry::kPtx, 75, "old") + entry(FatbinEntry::kMachineCode, 90, "code");
  const std::string both = old + entry(FatbinEntry::kPtx, 90, "own") + entry(FatbinEntry::kPtx, 120, "later");
  EXPECT_FALSE(code_in_fatbin(old, 90));
  EXPECT_EQ(code_in_fatbin(old, 86)->ptx.bytes, "old");
  EXPECT_EQ(code_in_fatbin(both, 90)->ptx.bytes, "own");
  EXPECT_EQ(code_in_fatbin(both, 90)->machine_code.bytes, "code");
  EXPECT_FALSE(code_in_fatbin(both, 70));
}

}  // namespace
}  // namespace warpglass::check::ptx
