#include "analysis/cpu/stack_tree.h"
#include "report/cpu_tables.h"
#include "stats_fixture.h"

namespace warpglass::analysis {
namespace {

using namespace report;
using ::testing::ElementsAre;

class CpuReports : public StatsTest {
 protected:
  // Outermost first.
  int64_t stack(std::initializer_list<Locations::Row> frames) {
    int64_t id = kNull;
    for (Locations::Row frame : frames) {
      frame.location = ++last_id_;
      frame.depth = 0;
      writer.add(frame);
      writer.add(Stacks::Row{++last_id_, id, frame.location});
      id = last_id_;
    }
    return id;
  }
  static Locations::Row python(std::string_view file, int64_t line) {
    return {.kind = "python", .function = "f", .file = file, .line = line};
  }
  static Locations::Row native(std::string_view function, std::string_view file = {}, int64_t line = kNull) {
    return {.kind = "native", .function = function, .file = file, .line = line, .binary = "/home/app"};
  }

  void work(int64_t start, int64_t end, int64_t from = kNull) {
    writer.add(Kernels::Row{.start_ns = start, .end_ns = end, .name = "k", .process = 0, .device = 0, .stack = from});
  }
  void launch(int64_t time, int64_t thread) {
    writer.add(ApiCalls::Row{time - 1, time, "cudaLaunchKernel", 0, thread});
    work(time, time + 100);
  }
  void sample(int64_t time, int64_t thread, int64_t line, int64_t process = 0) {
    writer.add(CpuSamples::Row{time, process, thread, 10, "user", stack({python("/a.py", line)})});
  }
  void wait(int64_t start, int64_t end, int64_t thread, int64_t line) {
    writer.add(Ranges::Row{.start_ns = start,
                           .end_ns = end,
                           .kind = "os",
                           .process = 0,
                           .thread = thread,
                           .stack = stack({python("/a.py", line), {.kind = "os", .function = "poll"}})});
  }

 private:
  int64_t last_id_ = 0;
};

TEST(OwnFrame, SkipsATemplateKernelWhoseWrapperHasLostItsName) {
  const CodeFrame caller{.kind = "native", .function = "main", .file = "/m.cu", .line = 20};
  const CodeFrame kernel{.kind = "native", .function = "add<2>", .file = "/m.cu", .line = 9};
  const CodeFrame wrapper{.kind = "native", .function = "(inlined)", .file = "/tmp/m.cudafe1.stub.c", .line = 3};
  const CodeFrame stub{.kind = "native", .function = "__device_stub__ZN5sites3addILi2EEEvPi(int*)"};
  EXPECT_EQ(own_frame(std::array{&caller, &kernel, &wrapper, &stub}), &caller);
}

TEST_F(CpuReports, GpuTimeGoesToTheInnermostLineInNoLibrary) {
  const auto torch = python("/env/site-packages/torch/linear.py", 9);
  const auto stub = native("__device_stub__Z5saxpyPf(float*)", "/tmp/tmpxft_1.cudafe1.stub.c", 3);
  work(0, 60, stack({python("/a.py", 1), python("/a.py", 2), torch, native("at::addmm")}));
  work(0, 50, stack({python("/a.py", 2), torch, {.kind = "operator", .function = "MmBackward0"}}));
  work(0, 40, stack({native("main", "/m.cu", 7), native("void n::saxpy<int>(float*)", "/m.cu", 1), stub}));
  work(0, 30, stack({native("main", "/m.cu", 8), stub, native("cudaLaunchKernel")}));
  work(0, 20, stack({python("/env/site-packages/server/run.py", 5), torch}));
  work(0, 10, stack({native("main"), native("step()"), native("cudaMemcpy"), native("libcudart_static_1")}));
  const Stats result = stats();
  for (size_t row = 0; row < 5; ++row) {
    EXPECT_EQ(result.table("gpu_lines").at(row, "location"),
              Cell(std::array<std::string_view, 5>{"a.py:2", "a.py:2", "m.cu:7", "m.cu:8", "run.py:5"}[row]));
    EXPECT_EQ(result.integer("gpu_lines", "backward", row), row == 1 ? 1 : 0);
  }
  EXPECT_EQ(result.texts("gpu_lines", "function").back(), "step()");
  EXPECT_DOUBLE_EQ(result.real("gpu_lines", "share"), 60.0 / 210);
  EXPECT_EQ(result.texts("gpu_stacks", "stack").front(), "f (a.py:1);f (a.py:2);f (linear.py:9);at::addmm;k");
}

TEST_F(CpuReports, IdleTimeGoesToTheThreadThatLaunchesNext) {
  run_lasts(2000);
  sample(50, 1, 90);  // before the first work
  launch(100, 1);
  sample(150, 1, 91);  // the GPU is busy
  wait(160, 500, 1, 1);
  sample(300, 1, 92);  // inside that wait
  sample(310, 7, 4, 1);
  wait(0, 1000, 2, 2);  // only its end keeps the GPU waiting
  sample(550, 1, 3);
  launch(600, 1);
  writer.add(Overhead::Row{750, 800, "flush", 0, 1, 1});
  sample(760, 1, 93);
  launch(1010, 2);
  const Stats result = stats();
  EXPECT_THAT(result.texts("idle", "location"), ElementsAre("a.py:1", "a.py:2", "a.py:3", "a.py:4"));
  EXPECT_THAT(result.texts("idle", "activity"), ElementsAre("poll", "poll", "running", "running"));
  EXPECT_THAT(result.texts("idle", "thread"), ElementsAre("launching", "launching", "launching", "other"));
  EXPECT_EQ(result.integer("idle", "total_ns", 0), 300);
  EXPECT_EQ(result.integer("idle", "total_ns", 1), 250);
  EXPECT_DOUBLE_EQ(result.real("idle", "share"), 300.0 / (400 + 260));
  EXPECT_EQ(result.integer("idle", "estimated", 1), 0);
  EXPECT_EQ(result.integer("idle", "estimated", 2), 1);
}

TEST_F(CpuReports, FlopsAreAgainstThePeakOfTheirType) {
  writer.add(
      Devices::Row{.device = 0, .compute_major = 9, .compute_minor = 0, .sm_count = 132, .sm_clock_khz = 1'830'000});
  for (const std::string_view precision : {"bf16", "tf32", "other"}) {
    writer.add(GpuOperators::Row{.start_ns = 0,
                                 .end_ns = 2000,
                                 .name = "aten::mm",
                                 .device = 0,
                                 .busy_ns = 1000 + precision[0],
                                 .derived_flop = int64_t{247'357} * (1000 + precision[0]),
                                 .precision = precision});
  }
  const Stats result = stats();
  EXPECT_THAT(result.texts("flops", "precision"), ElementsAre("tf32", "other", "bf16"));
  EXPECT_NEAR(result.real("flops", "peak_flops", 2), 989.4e12, 0.1e12);  // the H100's data sheet
  EXPECT_NEAR(result.real("flops", "derived_share_of_peak", 2), 0.25, 1e-4);
  EXPECT_NEAR(result.real("flops", "derived_share_of_peak", 0), 0.5, 1e-4);
  EXPECT_TRUE(result.is_null("flops", "derived_share_of_peak", 1));
}

TEST_F(CpuReports, StacksThatLoopOrLackNamesAreNoTrouble) {
  writer.add(Stacks::Row{1, 2, 7});
  writer.add(Stacks::Row{2, 1, 7});
  work(0, 10, 2);
  EXPECT_THAT(stats().texts("gpu_stacks", "stack"), ElementsAre("(unknown);k"));
}

}  // namespace
}  // namespace warpglass::analysis
