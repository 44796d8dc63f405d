#include "record/output/size_keeper.h"

#include <fcntl.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "report/cpu_tables.h"
#include "report/writer.h"
#include "support/any_table.h"
#include "support/scratch_folder.h"

namespace warpglass::record {
namespace {

using namespace report;  // NOLINT(google-build-using-namespace)
using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr int64_t kLimit = 40'000;
constexpr int64_t kCaptureRange = 1;
constexpr int64_t kStepNs = 100'000;

template <class T>
std::vector<typename T::Row> numbers_of(const Report& report) {  // their text is not to be read
  std::vector<typename T::Row> rows;
  for (const FrameInfo& info : report.frames(T::kTable)) {
    const auto frame = report.read(info);
    for (size_t row = 0; row < frame->rows; ++row) rows.push_back(frame->template row<T>(row));
  }
  return rows;
}

std::vector<std::string> codes_of(const Report& report) {
  std::vector<std::string> codes;
  for (const Warning& warning : report.warnings()) codes.push_back(warning.code);
  std::ranges::sort(codes);
  return codes;
}

// A run whose GPU lags behind its CPU, and that replays a graph which it captured at its start.
class KeptRun {
 public:
  KeptRun(std::string path, uint64_t seed, int64_t limit = kLimit)
      : path_(std::move(path)),
        random_(seed),
        file_(open(path_.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)),
        keeper_(path_, file_, limit, [] {}),
        writer_([this](const Frame& frame) { write(encode_frame(frame), false); }) {
    write(file_header(), false);
    writer_.add(Recordings::Row{.recording = path_, .run = path_, .origin_unix_ns = 0, .start_ns = 0});
    writer_.add(Threads::Row{0, 5, "named once"});
    writer_.add(Processes::Row{.process = 0, .ending = "running"});
    writer_.add(Processes::Row{.process = 1, .end_ns = 5, .ending = "exit"});
    writer_.flush();
    add(Ranges::Row{.id = kCaptureRange, .start_ns = 0, .end_ns = 1, .name = "capture", .process = 0});
    add(Allocations::Row{.start_ns = 2, .operation = "allocate", .process = 0, .device = 0, .live_bytes = 4096});
  }

  void steps(int count, uint64_t between_flushes) {
    for (int step = 0; step < count; ++step, now_ += kStepNs) {
      const auto noise = [&] { return static_cast<int64_t>(random_() % (kStepNs / 2)); };
      const int64_t id = 2 + now_ / kStepNs;
      const int64_t on_gpu = now_ + 30 * kStepNs + noise();
      add(Ranges::Row{.id = id, .start_ns = now_, .end_ns = now_ + noise(), .name = "step", .process = 0});
      add(Kernels::Row{.start_ns = on_gpu, .end_ns = on_gpu + noise(), .name = "k", .process = 0, .range = id});
      kernel_ends_.push_back(last_end_);
      for (const int64_t range : {id, kCaptureRange})
        add(GpuRanges::Row{.start_ns = on_gpu, .end_ns = last_end_, .range = range, .process = 0});
      if (random_() % between_flushes == 0) writer_.flush();
    }
  }

  void finish() {
    writer_.add(Recordings::Row{.recording = path_, .run = path_, .origin_unix_ns = 0, .start_ns = 0, .end_ns = end()});
    writer_.flush();
    write(encode_end_frame(), true);
  }

  int64_t end() const { return now_ + 31 * kStepNs; }
  Report report() const { return Report({&path_, 1}); }
  Writer& writer() { return writer_; }
  uint64_t largest_size() const { return largest_; }
  int64_t rows() const { return rows_; }
  int64_t kernels_from(int64_t time) const {
    return std::ranges::count_if(kernel_ends_, [&](int64_t end) { return end >= time; });
  }

 private:
  template <class Row>
  void add(const Row& row) {
    writer_.add(row);
    ++rows_;
    if constexpr (requires { row.end_ns; }) last_end_ = row.end_ns;
  }

  void write(const std::string& bytes, bool last) {
    ASSERT_EQ(keeper_.write(bytes, last), 0);
    largest_ = std::max<uint64_t>(largest_, std::filesystem::file_size(path_));
  }

  std::string path_;
  testing::Random random_;
  Descriptor file_;
  SizeKeeper keeper_;
  Writer writer_;
  int64_t now_ = kStepNs;
  int64_t last_end_ = 0;
  int64_t rows_ = 0;
  std::vector<int64_t> kernel_ends_;
  uint64_t largest_ = 0;
};

class Kept : public ::testing::Test {
 protected:
  testing::ScratchFolder folder_;
};

class KeptAtRandom : public Kept, public ::testing::WithParamInterface<uint64_t> {};

// With the rarest flushes, a single frame is larger than the limit.
INSTANTIATE_TEST_SUITE_P(StepsBetweenFlushes, KeptAtRandom, ::testing::Values(7, 60, 500, 3000, 1'000'000));

TEST_P(KeptAtRandom, AllFromTheCutOnIsThereAndTheRestIsCounted) {
  KeptRun run(folder_.path("run.wgr"), GetParam());
  run.steps(GetParam() < 100 ? 4000 : 20'000, GetParam());
  run.finish();
  EXPECT_LE(run.largest_size(), kLimit);
  EXPECT_GT(std::filesystem::file_size(folder_.path("run.wgr")), kLimit / 3);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_.root()), {}), 1);

  const Report report = run.report();
  EXPECT_THAT(codes_of(report), ElementsAre("oldest_dropped"));
  const int64_t cut = report.rows<Recordings>().at(0).start_ns;
  const auto kernels = numbers_of<Kernels>(report);
  EXPECT_EQ(std::ssize(kernels), run.kernels_from(cut));

  std::set<int64_t> ranges;
  for (const Ranges::Row& range : numbers_of<Ranges>(report)) EXPECT_TRUE(ranges.insert(range.id).second);
  if (GetParam() < 1000) {  // or else it was dropped before the first row that names it was written
    EXPECT_TRUE(ranges.contains(kCaptureRange));
    for (const Kernels::Row& kernel : kernels) ASSERT_TRUE(ranges.contains(kernel.range));
  }
  const size_t kept = kernels.size() + ranges.size() + numbers_of<GpuRanges>(report).size();
  EXPECT_EQ(report.rows<Notes>().at(0).lost, run.rows() - static_cast<int64_t>(kept));

  const auto held = numbers_of<Allocations>(report);
  ASSERT_EQ(held.size(), 1);
  EXPECT_EQ(std::pair(held[0].start_ns, held[0].live_bytes), std::pair(cut, int64_t{4096}));
  const auto windows = numbers_of<Windows>(report);
  ASSERT_EQ(windows.size(), 1);
  EXPECT_EQ(std::pair(windows[0].start_ns, windows[0].end_ns), std::pair(cut, run.end()));
  EXPECT_EQ(report.rows<Threads>().at(0).name, "named once");
  EXPECT_THAT(report.rows<Processes>(), ElementsAre(::testing::Field(&Processes::Row::process, 0)));
}

TEST_F(Kept, TheFileOpensAtEveryMoment) {
  KeptRun run(folder_.path("run.wgr"), 1);
  for (int round = 0; round < 100; ++round) {
    run.steps(100, 50);
    run.writer().flush();
    const Report report = run.report();
    const int64_t cut = report.rows<Recordings>().at(0).start_ns;
    ASSERT_EQ(codes_of(report).size(), cut == 0 ? 1 : 2);
    ASSERT_EQ(std::ssize(numbers_of<Kernels>(report)), run.kernels_from(cut));
  }
  EXPECT_THAT(codes_of(run.report()), ElementsAre("cut_short", "oldest_dropped"));
}

TEST_F(Kept, AShortRunLosesNothing) {
  KeptRun run(folder_.path("run.wgr"), 1);
  run.steps(500, 100);
  run.finish();
  EXPECT_THAT(codes_of(run.report()), IsEmpty());
  EXPECT_THAT(numbers_of<Windows>(run.report()), IsEmpty());
  EXPECT_EQ(numbers_of<Kernels>(run.report()).size(), 500);
}

TEST_F(Kept, RepeatedDefinitionsMakeRoomWithNoLoss) {
  KeptRun run(folder_.path("run.wgr"), 1);
  run.steps(100, 100);
  for (int64_t update = 0; update < 2000; ++update) {
    run.writer().add(Processes::Row{.process = 0, .user_ns = update});
    run.writer().flush();
  }
  run.finish();
  EXPECT_LE(run.largest_size(), kLimit);
  const Report report = run.report();
  EXPECT_THAT(codes_of(report), IsEmpty());
  EXPECT_EQ(report.rows<Processes>().at(0).user_ns, 1999);
}

TEST_F(Kept, CallStacksStayEvenIfTheyAreTooLargeAndANoteSaysSo) {
  KeptRun run(folder_.path("run.wgr"), 1);
  testing::Random random(1);
  for (int64_t id = 0; id < 20'000; ++id) {
    run.writer().add(Stacks::Row{id, kNull, static_cast<int64_t>(random() % 1'000'000'000)});
    if (id % 200 == 0) run.steps(50, 25);
  }
  run.finish();
  EXPECT_THAT(codes_of(run.report()), ElementsAre("max_size_exceeded", "oldest_dropped"));
  EXPECT_EQ(numbers_of<Stacks>(run.report()).size(), 20'000);
}

TEST_F(Kept, PartsAreCutAtOneTime) {
  const std::vector<std::string> paths = {folder_.path("dense.wgr"), folder_.path("roomy.wgr")};
  KeptRun dense(paths[0], 1);
  KeptRun roomy(paths[1], 2, 100 * kLimit);
  for (KeptRun* run : {&dense, &roomy}) {
    run->steps(10'000, 200);
    run->finish();
  }
  EXPECT_THAT(codes_of(Report(paths)), ElementsAre("oldest_dropped", "uneven_starts"));
  for (const int64_t limit : {100 * kLimit, kLimit}) {
    shorten_together(paths, limit);
    EXPECT_LE(std::filesystem::file_size(paths[0]) + std::filesystem::file_size(paths[1]), limit);
    const Report report(paths);
    EXPECT_THAT(codes_of(report), ElementsAre("oldest_dropped"));
    const int64_t cut = report.files()[0].start_ns;
    EXPECT_EQ(report.files()[1].start_ns, cut);
    EXPECT_EQ(std::ssize(numbers_of<Kernels>(report)), dense.kernels_from(cut) + roomy.kernels_from(cut));
  }
}

}  // namespace
}  // namespace warpglass::record
