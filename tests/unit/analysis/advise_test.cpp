// A simulated program is recorded and advised on. Running it again, changed, gives the true saving.
#include "analysis/advise/advise.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>
#include <fstream>
#include <functional>
#include <random>

#include "base/error.h"
#include "report/rank_tables.h"
#include "report/writer.h"
#include "support/any_table.h"
#include "support/scratch_folder.h"

namespace warpglass::analysis::advise {
namespace {

using namespace report;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr int64_t kUs = 1000;
constexpr int64_t kMs = 1000 * kUs;
constexpr int64_t kMain = 13;

// One process on one GPU. Without a writer it runs unprofiled.
class Program {
 public:
  explicit Program(Writer* to = nullptr, int64_t as = 0) : writer(to), process(as) {}

  void work(int64_t ns) { now += ns; }

  void launch(std::string_view name, int64_t ns, int64_t stream = kMain) {
    const int64_t start = now;
    if (queue_.size() >= 1024) now = std::max(now, queue_.front());
    call("cudaLaunchKernel", start, writer == nullptr ? 2600 : 4000);
    Kernels::Row row{
        .name = name, .class_ = std::ssize(name), .range_path = range, .grid_x = 1320, .grid_y = 1, .grid_z = 1};
    enqueue(row, ns, stream);
  }

  void read_back() {
    const int64_t start = now;
    Copies::Row row{.direction = "DtoH", .bytes = 4, .source_memory = "device", .destination_memory = "pageable"};
    row.correlation = correlation_ + 1;
    enqueue(row, 2 * kUs, kMain);
    now = free_[kMain];
    call("cudaMemcpyAsync", start, 2 * kUs);
  }

  void sync(int64_t stream = kNull) {
    const int64_t start = now;
    now = std::max(now, stream == kNull ? last_end : free_[stream]);
    call(stream == kNull ? "cudaDeviceSynchronize" : "cudaStreamSynchronize", start, 2 * kUs);
    add(Syncs::Row{start, now, stream == kNull ? "context" : "stream", process, process, 1, stream, kNull, kNull,
                   correlation_});
  }

  void make_wait(int64_t stream, int64_t for_stream) {
    call("cudaEventRecord", now, kUs);
    add(EventRecords::Row{now, process, process, 1, for_stream, 1, correlation_, correlation_});
    call("cudaStreamWaitEvent", now, kUs);
    add(Syncs::Row{now, now, "stream_wait", process, process, 1, stream, 1, correlation_ - 1, correlation_});
    free_[stream] = std::max(free_[stream], free_[for_stream]);
  }

  // The kernel waits on the GPU until `all_there`. Returns when it got there.
  int64_t all_reduce(int64_t all_there, int64_t stream = kMain) {
    const int64_t arrival = std::max(now + (writer == nullptr ? 2600 : 4000) + 2500, free_[stream] + 1000);
    launch("ncclDevKernel_AllReduce", std::max<int64_t>(all_there - arrival, 0) + kMs, stream);
    return arrival;
  }

  // The same for a call of MPI on the host.
  int64_t barrier(int64_t all_there) {
    const int64_t arrival = now;
    now = std::max(now, all_there) + 5 * kUs;
    add(Collectives::Row{
        .start_ns = arrival, .end_ns = now, .operation = "barrier", .process = process, .library = "mpi"});
    return arrival;
  }

  // The profiler lets the GPU drain, and then keeps the thread.
  void be_measured(int64_t ns) {
    const int64_t start = std::max(now, last_end);
    now = start + ns;
    add(Overhead::Row{start, now, "counters", process, thread, 1});
  }

  // As when PC sampling restarts: after that, CUPTI takes as long again inside the call, which is stored as the call's.
  void launch_and_be_held(int64_t held_ns) {
    const int64_t start = now;
    be_measured(held_ns);
    const int64_t returned = now + held_ns;
    now = start;
    call("cudaLaunchKernel", start, held_ns);
    now = returned;
    enqueue(Kernels::Row{.name = "kernel"}, kMs, kMain);
  }

  template <class Row>
  void add(const Row& row) {
    if (writer != nullptr) writer->add(row);
  }

  double steady_ns() const { return static_cast<double>(last_end - first_start); }

  Writer* writer;
  int64_t process;
  int64_t thread = 1;
  std::string_view range = "";
  int64_t now = kMs;
  int64_t first_start = Span().end;
  int64_t last_end = 0;

 private:
  void call(std::string_view name, int64_t start, int64_t own_ns) {
    now += own_ns;
    add(ApiCalls::Row{start, now, name, process, thread, ++correlation_, "runtime", 0, kNull, range, 0});
    if (writer != nullptr && correlation_ % 500 == 0) writer->flush();
  }

  template <class Row>
  void enqueue(Row row, int64_t ns, int64_t stream) {
    row.start_ns = std::max(now + 2500, free_[stream] + 1000);
    row.end_ns = free_[stream] = row.start_ns + ns;
    row.process = row.device = process;
    row.stream = stream;
    if (row.correlation == kNull) row.correlation = correlation_;
    add(row);
    first_start = std::min(first_start, row.start_ns);
    last_end = std::max(last_end, row.end_ns);
    queue_.push_back(row.end_ns);
    while (!queue_.empty() && queue_.front() <= now) queue_.pop_front();
  }

  std::map<int64_t, int64_t> free_;  // by stream
  std::deque<int64_t> queue_;
  int64_t correlation_ = 0;
};

using Script = std::function<void(Program&)>;

double unprofiled_ns(const Script& script) {
  Program program;
  script(program);
  return program.steady_ns();
}

// Runs the script in each of `processes`.
Advice advice_on(const Script& script, const Request& request = {}, int64_t processes = 1) {
  const testing::ScratchFolder folder;
  const std::string path = folder.path("run.wgr");
  FileWriter writer(path);
  int64_t end = 0;
  for (int64_t process = 0; process < processes; ++process) {
    Program program(&writer, process);
    script(program);
    end = std::max({end, program.now, program.last_end});
    writer.add(
        Devices::Row{.device = process, .uuid = std::to_string(process), .sm_count = 132, .sm_clock_khz = 2'000'000});
    writer.add(
        Processes::Row{.process = process, .rank = 10 + process, .start_ns = 0, .end_ns = end, .ending = "exit"});
  }
  writer.add(Recordings::Row{.recording = "r", .command = "./app 'two words'", .start_ns = 0, .end_ns = end + kMs});
  writer.finish();
  return advise(Report({&path, 1}), request);
}

double number(const ResultTable& table, std::string_view column, size_t row = 0) {
  return static_cast<double>(std::get<int64_t>(table.at(row, column)));
}

double part(const Advice& advice, std::string_view name) {
  for (size_t row = 0; row < advice.time.size(); ++row) {
    if (advice.time.at(row, "part") == Cell(name)) return number(advice.time, "time_ns", row);
  }
  return 0;
}

double sum_of_parts(const Advice& advice) {
  double ns = 0;
  for (size_t row = 0; row < advice.time.size(); ++row) ns += number(advice.time, "time_ns", row);
  return ns;
}

std::vector<std::string_view> ids(const Advice& advice) {
  std::vector<std::string_view> found;
  for (const Finding& finding : advice.findings) found.push_back(finding.id);
  return found;
}

double first_saving(const Advice& advice) { return advice.findings.at(0).saving_ns.value_or(0); }

Request asking(const std::string& question) { return {.what_ifs = {WhatIf(question)}}; }

double what_if(const Script& script, const std::string& question, int64_t processes = 1) {
  return number(advice_on(script, asking(question), processes).what_if, "saving_ns");
}

// It has no step, so that none of it is left out. The kernel "target" takes `factor` times as long.
Script random_script(unsigned seed, double factor, int length = 300) {
  return [=](Program& program) {
    std::mt19937 random(seed);
    const auto below = [&](unsigned limit) { return static_cast<int64_t>(random() % limit); };
    program.launch("first", kUs);
    for (int i = 0; i < length; ++i) {
      const int64_t choice = below(20);
      const int64_t stream = kMain + below(3);
      const int64_t ns = 2 * kUs * (1 + below(100));
      if (choice < 5) program.launch("target", static_cast<int64_t>(static_cast<double>(ns) * factor), stream);
      if (choice >= 5 && choice < 12) program.launch(std::string(1 + below(5), 'k'), ns, stream);
      if (choice >= 12 && choice < 15) program.make_wait(stream, kMain + below(3));
      if (choice >= 15 && choice < 18) program.work(ns / 2);
      if (choice == 18) program.sync(below(2) == 0 ? stream : kNull);
      if (choice == 19 && below(4) == 0) program.read_back();
    }
  };
}

TEST(Advise, PredictsWhatAChangeDoesToAnyProgram) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    const double factor = seed % 3 == 0 ? 2 : 0.5;
    const Advice advice = advice_on(random_script(seed, 1), asking(factor == 2 ? "target=0.5x" : "target=2x"));
    const double before = unprofiled_ns(random_script(seed, 1));
    ASSERT_EQ(advice.overview.at(0, "steps"), Cell());
    EXPECT_EQ(number(advice.overview, "retimed_ns"), number(advice.overview, "steady_ns"));
    EXPECT_NEAR(number(advice.overview, "unprofiled_estimate_ns"), before, 0.002 * before);
    EXPECT_NEAR(number(advice.what_if, "saving_ns"), before - unprofiled_ns(random_script(seed, factor)),
                0.002 * before);
    EXPECT_EQ(sum_of_parts(advice), number(advice.overview, "wall_ns"));
  }
}

TEST(Advise, GivesNearlyTheSameInStretches) {
  Request request = asking("target=2x");
  const Script script = random_script(1, 1, 20'000);
  const Advice whole = advice_on(script, request);
  request.events_in_a_stretch = 2000;
  const Advice parts = advice_on(script, request);
  const double steady = number(whole.overview, "steady_ns");
  EXPECT_EQ(number(parts.overview, "operations"), number(whole.overview, "operations"));
  EXPECT_NEAR(number(parts.overview, "retimed_ns"), steady, 1e-6 * steady);
  EXPECT_NEAR(number(parts.what_if, "saving_ns"), number(whole.what_if, "saving_ns"), 0.005 * steady);
  EXPECT_NEAR(part(parts, "kernels"), part(whole, "kernels"), 0.005 * steady);
  EXPECT_EQ(sum_of_parts(parts), number(parts.overview, "wall_ns"));
  EXPECT_THAT(parts.warnings, IsEmpty());

  request.most_events = 5000;
  const Advice cut = advice_on(script, request);
  EXPECT_LT(number(cut.overview, "operations"), number(whole.overview, "operations") / 2);
  EXPECT_EQ(cut.warnings.at(0).code, "advice_partial");
}

TEST(Advise, FindsTheStepAndItsOutliersInAnyStretch) {
  const Script script = [](Program& program) {
    for (int i = 0; i < 7; ++i) program.launch("fill", 5 * kUs);
    for (int step = 1; step <= 400; ++step) {
      for (int layer = 0; layer < 6; ++layer) {
        program.launch("gemm", step <= 2 || step == 350 ? 2 * kMs : 50 * kUs);
        program.launch("relu", 10 * kUs);
      }
      program.launch("update", step == 20 ? 5 * kMs : 20 * kUs);
    }
  };
  for (const size_t events : {size_t{100'000}, size_t{1000}}) {
    const Advice advice = advice_on(script, {.events_in_a_stretch = events});
    EXPECT_EQ(number(advice.overview, "step_operations"), 13);
    EXPECT_EQ(number(advice.overview, "warm_up_steps"), 2);
    EXPECT_NEAR(number(advice.overview, "steps"), 398, events == 1000 ? 1 : 0);
    EXPECT_EQ(number(advice.overview, "step_ns"), 393 * kUs);
    ASSERT_EQ(advice.outliers.size(), 2);
    EXPECT_NEAR(number(advice.outliers, "step", 0), 350, events == 1000 ? 1 : 0);
    EXPECT_EQ(number(advice.outliers, "step", 1), 20);
  }
}

TEST(Advise, KeepsALongKernelBeforeALoopOfShortOnes) {
  const Script script = [](Program& program) {
    program.launch("solve", 1000 * kMs);
    for (int i = 0; i < 50; ++i) program.launch("print", 10 * kUs);
  };
  EXPECT_EQ(what_if(script, "solve=2x"), 500 * kMs);
}

TEST(Advise, TakesAFullQueueForWaitingAndNotForTheHostsWork) {
  const auto script = [](int64_t ns) {
    return [=](Program& program) {
      for (int i = 0; i < 5000; ++i) program.launch("kernel", ns);
    };
  };
  const double saving = unprofiled_ns(script(40 * kUs)) - unprofiled_ns(script(10 * kUs));
  EXPECT_NEAR(what_if(script(40 * kUs), "kernel=4x"), saving, 0.01 * saving);
  EXPECT_THAT(ids(advice_on(script(40 * kUs))), IsEmpty());
}

TEST(Advise, FollowsOneThreadHandingOverToAnother) {
  const auto script = [](int64_t ns) {
    return [=](Program& program) {
      for (int step = 0; step < 20; ++step) {
        program.thread = 1 + step % 2;
        program.launch("kernel", ns);
        program.sync();
      }
    };
  };
  EXPECT_NEAR(what_if(script(kMs), "kernel=2x"), unprofiled_ns(script(kMs)) - unprofiled_ns(script(kMs / 2)), 10 * kUs);
}

TEST(Advise, NeitherBlamesNorCountsTheProfilersDelays) {
  const auto script = [](bool measured) {
    return [=](Program& program) {
      for (int step = 0; step < 100; ++step) {
        program.launch("kernel", kMs);
        if (measured && step % 25 == 10) program.be_measured(300 * kMs);
      }
    };
  };
  const Advice advice = advice_on(script(true), asking("kernel=2x"));
  EXPECT_THAT(ids(advice), IsEmpty());
  EXPECT_EQ(advice.outliers.size(), 0);
  EXPECT_NEAR(part(advice, "profiler"), 1200 * kMs, 100 * kUs);
  EXPECT_NEAR(number(advice.overview, "unprofiled_estimate_ns"), unprofiled_ns(script(false)), 100 * kUs);
  EXPECT_NEAR(number(advice.what_if, "saving_ns"), 50 * kMs, 100 * kUs);
}

TEST(Advise, TakesAllOfAHeldCallForTheProfilers) {
  const Advice advice = advice_on([](Program& program) {
    for (int step = 0; step < 100; ++step)
      step == 50 ? program.launch_and_be_held(90 * kMs) : program.launch("kernel", kMs);
  });
  EXPECT_THAT(ids(advice), IsEmpty());
  EXPECT_NEAR(number(advice.overview, "unprofiled_estimate_ns"), 100 * kMs, 200 * kUs);
}

TEST(Advise, DoesNotCallTheTimeBetweenWindowsStarvation) {
  const Advice advice = advice_on([](Program& program) {
    for (int window = 0; window < 3; ++window) {
      const int64_t start = program.now;
      for (int i = 0; i < 30; ++i) program.launch("kernel", kMs);
      program.sync();
      program.add(Windows::Row{start, program.now});
      program.work(500 * kMs);
    }
  });
  EXPECT_THAT(ids(advice), IsEmpty());
  EXPECT_EQ(part(advice, "unrecorded"), 1000 * kMs);
}

TEST(Advise, SpeedsUpTheHostsPartOfARange) {
  const auto script = [](int64_t load_ns) {
    return [=](Program& program) {
      for (int step = 0; step < 50; ++step) {
        program.launch("kernel", kMs);
        program.add(Ranges::Row{
            .start_ns = program.now, .end_ns = program.now + load_ns, .name = "load", .process = 0, .thread = 1});
        program.work(load_ns);
      }
    };
  };
  EXPECT_NEAR(what_if(script(3 * kMs), "load=6x"), unprofiled_ns(script(3 * kMs)) - unprofiled_ns(script(kMs / 2)),
              kUs);
  EXPECT_THROW(what_if(script(kMs), "nothing=2x"), Error);
}

TEST(Advise, TellsAWaitForAResultFromANeedlessOne) {
  const auto script = [](bool reads) {
    return [=](Program& program) {
      for (int step = 0; step < 50; ++step) {
        program.work(80 * kUs);
        program.launch("kernel", 100 * kUs);
        reads ? program.read_back() : program.sync();
      }
    };
  };
  EXPECT_THAT(ids(advice_on(script(true))), ElementsAre("read_back"));
  EXPECT_THAT(ids(advice_on(script(false))), ElementsAre("needless_sync"));
}

TEST(Advise, FindsThrottling) {
  const Advice advice = advice_on([](Program& program) {
    program.add(GpuSamples::Row{.start_ns = 0, .device = 0, .sm_clock_mhz = 1000});  // idle, and not held down
    program.add(GpuSamples::Row{.start_ns = 51 * kMs, .device = 0, .sm_clock_mhz = 1500, .throttle = "thermal"});
    for (int i = 0; i < 100; ++i) program.launch("kernel", kMs);
  });
  ASSERT_THAT(ids(advice), ElementsAre("throttling"));
  EXPECT_EQ(first_saving(advice), 50 * kMs / 4);
  EXPECT_THAT(advice.findings[0].evidence, HasSubstr("75% of the peak clock, for the reason 'thermal'"));
}

TEST(Advise, FindsTheStragglerAndValuesOnlyItsWork) {
  const Script script = [](Program& program) {
    program.work(program.process * 7000 * kMs);  // the clocks disagree
    const bool straggles = program.process == 2;
    for (int step = 0; step < 20; ++step) {
      program.launch(straggles ? "slow" : "quick", straggles ? 5 * kMs : 2 * kMs);
      program.launch("ncclDevKernel_AllReduce", straggles ? kMs : 4 * kMs);
    }
  };
  const Advice advice = advice_on(script, {}, 4);
  ASSERT_THAT(ids(advice), ElementsAre("straggler"));
  EXPECT_NEAR(first_saving(advice), 60 * kMs, 10 * kUs);
  EXPECT_THAT(advice.findings[0].evidence, HasSubstr("rank 12"));
  EXPECT_EQ(part(advice, "communication"), 20 * kMs);
  EXPECT_EQ(what_if(script, "quick=2x", 4), 0);
  EXPECT_NEAR(what_if(script, "slow=2x", 4), 50 * kMs, 10 * kUs);
  EXPECT_NEAR(what_if(script, "slow=10x", 4), 60 * kMs, 10 * kUs);
}

// Ranks whose script calls `meet` with one of the collectives above. Running them in turns, again and again, settles
// when the last one gets to each.
class RankGroup {
 public:
  using Meet = std::function<void(const std::function<int64_t(int64_t)>&)>;
  using RankScript = std::function<void(Program&, const Meet&)>;

  RankGroup(int64_t count, RankScript script) : count_(count), script_(std::move(script)) {}

  double unprofiled_ns() { return settle(nullptr); }

  double saving_ns(const std::string& question) {
    return number(advice({.what_ifs = {WhatIf(question)}}).what_if, "saving_ns");
  }

  Advice advice(const Request& request = {}) {
    Writer nowhere([](const Frame&) {});
    settle(&nowhere);
    return advice_on([&](Program& program) { run(program); }, request, count_);
  }

 private:
  void run(Program& program) {
    size_t next = 0;
    script_(program, [&](const auto& collective) {
      if (next == all_there_.size()) all_there_.push_back(0);
      const int64_t arrival = collective(all_there_[next]);
      all_there_[next] = std::max(all_there_[next], arrival);
      ++next;
    });
  }

  double settle(Writer* writer) {
    all_there_.clear();
    double ns = 0;
    for (std::vector<int64_t> before = {-1}; before != all_there_;) {
      before = all_there_;
      for (int64_t rank = 0; rank < count_; ++rank) {
        Program program(writer, rank);
        run(program);
        ns = std::max(ns, program.steady_ns());
      }
    }
    return ns;
  }

  int64_t count_;
  RankScript script_;
  std::vector<int64_t> all_there_;
};

// Each rank is late for one of a step's two meetings, so that at their ends the ranks look alike.
RankGroup late_in_turns(bool on_host, int64_t first_ns) {
  return {
      2, [=](Program& program, const RankGroup::Meet& meet) {
        for (int phase = 0; phase < 20; ++phase) {
          const bool is_late = phase % 2 == program.process;
          program.launch(!is_late               ? "waits"
                         : program.process == 0 ? "first"
                                                : "second",
                         !is_late               ? 2 * kMs
                         : program.process == 0 ? first_ns
                                                : 6 * kMs);
          if (on_host) program.sync();
          meet([&](int64_t all_there) { return on_host ? program.barrier(all_there) : program.all_reduce(all_there); });
        }
        program.launch("last", kMs);
      }};
}

TEST(Advise, JoinsRanksAtEachCollective) {
  for (const bool on_host : {false, true}) {
    SCOPED_TRACE(on_host);
    RankGroup ranks = late_in_turns(on_host, 6 * kMs);
    EXPECT_NEAR(ranks.saving_ns("waits=2x"), 0, 100 * kUs);
    EXPECT_NEAR(ranks.saving_ns("first=2x"), 30 * kMs, 100 * kUs);
    EXPECT_NEAR(ranks.saving_ns("first=6x"), 40 * kMs, 100 * kUs);
    EXPECT_NEAR(ranks.saving_ns("first=6x"), ranks.unprofiled_ns() - late_in_turns(on_host, kMs).unprofiled_ns(),
                100 * kUs);
    const Advice advice = ranks.advice();
    ASSERT_THAT(ids(advice), ElementsAre("waiting_in_turns"));
    EXPECT_NEAR(first_saving(advice), 40 * kMs, 200 * kUs);
  }
}

TEST(Advise, ARankThatIsLateOnItsHostIsListedOnce) {
  RankGroup ranks(3, [](Program& program, const RankGroup::Meet& meet) {
    for (int step = 0; step < 20; ++step) {
      program.launch("relax", 2 * kMs);
      program.sync();
      program.work(program.process == 1 ? 5 * kMs : 0);
      meet([&](int64_t all_there) { return program.barrier(all_there); });
    }
  });
  const Advice advice = ranks.advice();
  ASSERT_THAT(ids(advice), ElementsAre("straggler"));
  EXPECT_THAT(advice.findings[0].evidence, HasSubstr("starved"));
}

TEST(Advise, ACollectiveBesideTheKernelsDoesNotHoldThemUp) {
  const auto training = [](int64_t early_ns) {
    return RankGroup(2, [=](Program& program, const RankGroup::Meet& meet) {
      constexpr int64_t kSide = 14;
      const auto reduce = [&] {
        program.make_wait(kSide, kMain);
        meet([&](int64_t all_there) { return program.all_reduce(all_there, kSide); });
      };
      for (int step = 0; step < 10; ++step) {
        program.launch(program.process == 0 ? "early" : "quick", program.process == 0 ? early_ns : 2 * kMs);
        reduce();
        program.launch("late", program.process == 0 ? 3 * kMs : 8 * kMs);
        reduce();
        program.make_wait(kMain, kSide);
      }
    });
  };
  EXPECT_NEAR(training(6 * kMs).unprofiled_ns(), training(3 * kMs).unprofiled_ns(), 100 * kUs);
  EXPECT_NEAR(training(6 * kMs).saving_ns("early=2x"), 0, 100 * kUs);
  EXPECT_NEAR(training(9 * kMs).saving_ns("early=3x"), 20 * kMs, 200 * kUs);
}

TEST(Advise, AddsUpProcessesThatFollowEachOther) {
  const Script script = [](Program& program) {
    program.work(program.process * 100 * kMs);
    for (int i = 0; i < 10; ++i) program.launch("kernel", kMs);
  };
  EXPECT_EQ(what_if(script, "kernel=2x", 3), 15 * kMs);
}

TEST(Advise, GivesTheCommandForCountersUnlessTheyWereRefused) {
  const auto gap = [](std::string_view code) {
    return advice_on([=](Program& program) {
             program.launch("kernel", kMs);
             program.add(Notes::Row{.code = code, .message = "no", .incomplete = 0});
           })
        .gaps.at(0);
  };
  EXPECT_EQ(gap("counters_busy").command, "warpglass record --counters=full --source -- ./app 'two words'");
  EXPECT_EQ(gap("counters_forbidden").command, "");
  EXPECT_THAT(gap("counters_forbidden").what, HasSubstr("refused"));
}

// Rows that join by chance, in no sensible order.
std::string nonsense_report(testing::Random& random, bool extreme_times) {
  const auto value = [&](const Column& column) -> testing::Field {
    if (column.type == Type::kProcess) return int64_t{0};
    if (column.type == Type::kTime && extreme_times) return testing::extreme_value(random, column);
    if (column.type == Type::kTime) return static_cast<int64_t>(random() % 300) * 10 * kUs;
    if (column.name == "correlation" && random() % 20 != 0) return static_cast<int64_t>(random() % 80);
    if (column.name == "bytes" || column.name.starts_with("grid_")) return testing::extreme_value(random, column);
    if (!is_text(column.type)) return testing::small_value(random, column);
    return testing::pick<std::string>(
        random, {"cudaMemcpy", "cudaFree", "cudaMalloc", "cudaStreamSynchronize", "HtoD", "DtoH", "pageable", "event",
                 "stream", "stream_wait", "counters", "cpu", "ncclKernel"});
  };
  std::vector<std::string> frames;
  for (const Table* table : all_tables()) {
    if (table->key_columns == 0 && random() % 5 != 0)
      frames.push_back(
          encode_frame(testing::make_frame(*table, testing::valid_rows(*table, 1 + random() % 60, value))));
  }
  return testing::file_of(frames);
}

TEST(Advise, AddsUpEvenForNonsense) {
  const testing::ScratchFolder folder;
  const std::string path = folder.path("run.wgr");
  for (uint64_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    testing::Random random(seed);
    std::ofstream(path) << nonsense_report(random, seed % 4 == 0);
    const Advice advice = advise(Report({&path, 1}), {.events_in_a_stretch = seed % 2 == 0 ? 10U : 1000U});
    if (seed % 4 == 0 || advice.overview.size() == 0) continue;
    EXPECT_EQ(sum_of_parts(advice), number(advice.overview, "wall_ns"));
    for (size_t row = 0; row < advice.time.size(); ++row) EXPECT_GE(number(advice.time, "time_ns", row), 0);
  }
}

}  // namespace
}  // namespace warpglass::analysis::advise
