// The reports on ranks, and advice on a program without a GPU, against arithmetic and against running it again.
#include <random>

#include "analysis/advise/advise.h"
#include "analysis/ranks/reports.h"
#include "stats_fixture.h"
#include "support/halo_run.h"

namespace warpglass::analysis {
namespace {

using namespace report;
using ::testing::Contains;
using ::testing::ElementsAre;
using testing::HaloRun;
using ::testing::HasSubstr;

constexpr int64_t kMs = 1'000'000;
constexpr int64_t kCall = HaloRun::kCallNs;

HaloRun with_slow_rank(int64_t ranks, int64_t slow, int64_t reduce_every = 1) {
  return {ranks, 20, [=](int64_t rank, int64_t) { return rank == slow ? 5 * kMs : 2 * kMs; }, reduce_every};
}

int64_t elapsed_ns(const HaloRun& run) {
  Writer nowhere([](const Frame&) {});
  return run.write(nowhere).elapsed_ns;
}

class Ranks : public StatsTest {
 protected:
  void rank(int64_t number) { writer.add(Processes::Row{.process = number, .rank = number}); }

  void range(int64_t process, std::string_view name, int64_t start, int64_t end, std::string_view kind = "function",
             int64_t thread = 1, int64_t depth = 0) {
    const std::string_view category = kind == "openmp" ? "parallel" : "";
    writer.add(
        Ranges::Row{kNull, kNull, start, end, name, kind, process, thread, {}, category, kNull, {}, "push_pop", depth});
  }

  void collective(int64_t process, std::string_view operation, int64_t start, int64_t end, int64_t sequence,
                  int64_t root = kNull) {
    writer.add(Collectives::Row{.start_ns = start,
                                .end_ns = end,
                                .operation = operation,
                                .process = process,
                                .root = root,
                                .library = "mpi",
                                .communicator = 7,
                                .sequence = sequence});
  }

  advise::Advice advice(const HaloRun& run, const std::string& what_if = "compute=2x") {
    const std::string file = folder.path("halo.wgr");
    FileWriter halo(file);
    run.write(halo);
    halo.finish();
    return advise::advise(Report({&file, 1}), {.what_ifs = {advise::WhatIf(what_if)}});
  }
};

TEST_F(Ranks, CountsAndTimesAreThoseOfTheArithmetic) {
  with_slow_rank(4, 2).write(writer);
  const Stats all = stats();
  const int64_t elapsed = 20 * (5 * kMs + 3 * kCall);
  EXPECT_EQ(all.integer("efficiency", "elapsed_ns"), elapsed);
  EXPECT_DOUBLE_EQ(all.real("efficiency", "load_balance"), 11.0 / 20);
  EXPECT_DOUBLE_EQ(all.real("efficiency", "communication_efficiency"), 100.0 * kMs / elapsed);
  EXPECT_EQ(all.integer("efficiency", "messages"), 160);
  EXPECT_EQ(all.integer("efficiency", "message_bytes"), 160 * 4096);
  EXPECT_EQ(all.integer("efficiency", "collective_bytes"), 80 * 16);
  EXPECT_EQ(all.integer("efficiency", "late_sender_ns"), 2 * 20 * (3 * kMs - kCall));
  EXPECT_EQ(all.integer("efficiency", "max_rss_bytes"), 4 << 20);
  EXPECT_EQ(all.integer("messages", "up_to_bytes"), 4096);
  EXPECT_EQ(all.integer("collectives", "count"), 80);
  ASSERT_EQ(all.table("matrix").size(), 8);
  EXPECT_THAT(all.table("matrix").row(1), ElementsAre(Cell(0), Cell(3), Cell(20), Cell(20 * 4096)));
  EXPECT_THAT(all.texts("paradigms", "paradigm"), ElementsAre("function", "mpi"));
  EXPECT_EQ(all.integer("regions", "exclusive_min_ns"), 40 * kMs);
  EXPECT_EQ(all.real("regions", "exclusive_mean_ns"), 55 * kMs);
  EXPECT_EQ(all.integer("regions", "exclusive_max_ns"), 100 * kMs);
  EXPECT_EQ(all.integer("regions", "max_rank"), 2);
  EXPECT_EQ(all.integer("ranks", "useful_ns", 2), 100 * kMs);
  EXPECT_EQ(all.integer("ranks", "sent", 2), 40);

  const Stats part = stats({.filter = {.time = {0, HaloRun::kInitNs + elapsed / 2}, .processes = {1}}});
  EXPECT_EQ(part.integer("efficiency", "useful_max_ns"), 20 * kMs);
  EXPECT_EQ(part.integer("efficiency", "late_sender_ns"), 10 * (3 * kMs - kCall));
  EXPECT_EQ(part.integer("efficiency", "messages"), 40);
  EXPECT_EQ(part.integer("efficiency", "blamed_rank"), 2);
}

// Its neighbours reach the allreduce last, and without one the waiting spreads round the ring.
TEST_F(Ranks, BlameGoesToTheSlowRankAndNotToThoseThatItDelays) {
  for (const int64_t reduce_every : {1, 5, 100}) {
    FileWriter halo(path);
    with_slow_rank(16, 11, reduce_every).write(halo);
    halo.finish();
    const Stats all = stats_of(path, {});
    EXPECT_EQ(all.integer("efficiency", "blamed_rank"), 11);
    EXPECT_GT(all.real("efficiency", "blamed_share"), 0.99) << reduce_every;
  }
}

TEST_F(Ranks, RanksThatAreSlowInTurnsShareTheBlame) {
  HaloRun{3, 30, [](int64_t rank, int64_t step) { return rank == step % 3 ? 5 * kMs : 2 * kMs; }, 100}.write(writer);
  const Stats all = stats();
  EXPECT_DOUBLE_EQ(all.real("efficiency", "load_balance"), 1);
  for (size_t row = 0; row < 3; ++row) EXPECT_NEAR(all.integer("ranks", "caused_ns", row), 60 * kMs, kMs);
}

TEST_F(Ranks, RootedCollectivesWaitOnlyOneWay) {
  for (const int64_t number : {0, 1, 2}) rank(number);
  writer.add(Communicators::Row{7, "reversed", 3, "2,1,0"});
  for (const auto& [process, start] : {std::pair(0, 100), {1, 190}, {2, 150}}) {
    collective(process, "bcast", start, 200, 0, 0);
    collective(process, "reduce", 1000 + start, 1200, 1, 0);
    collective(process, "ibarrier", 2000 + start, 2200, 2);
  }
  const Stats all = stats();
  EXPECT_THAT(all.texts("waits", "operation"), ElementsAre("bcast", "reduce"));
  EXPECT_EQ(all.integer("waits", "blamed_rank", 0), 2);
  EXPECT_EQ(all.integer("waits", "wait_ns", 0), 50);
  EXPECT_EQ(all.integer("waits", "blamed_rank", 1), 1);
  EXPECT_EQ(all.integer("waits", "wait_ns", 1), 40);
}

TEST_F(Ranks, CollectivesThatDoNotMatchAreSaidToBeLeftOut) {
  for (const int64_t number : {0, 1}) rank(number);
  for (const int64_t start : {0, 100, 200}) kernel("ncclKernel_AllReduce(args)", start, start + 50, 0);
  for (const int64_t start : {140, 240}) kernel("ncclKernel_AllReduce(args)", start, start + 10, 1);
  kernel("gemm", 120, 130, 0);
  const Stats all = stats();
  EXPECT_EQ(all.table("waits").size(), 0);
  EXPECT_THAT(all.codes(), Contains("collectives_unmatched"));
  EXPECT_THAT(all.texts("collectives", "operation"), ElementsAre("ncclKernel_AllReduce"));
  EXPECT_TRUE(all.is_null("efficiency", "collective_bytes"));
  EXPECT_EQ(all.integer("ranks", "communication_ns"), 140);
}

TEST_F(Ranks, SerialTimeIsThatOfCallPathsOnOneThread) {
  range(0, "main", 0, 1000);
  range(0, "walk", 0, 100, "function", 1, 1);
  range(0, "walk", 10, 30, "function", 1, 2);
  range(0, "omp parallel", 200, 900, "openmp", 1, 1);
  range(0, "omp parallel", 250, 850, "openmp", 2);
  range(0, "walk", 300, 700, "function", 2, 1);
  const Stats all = stats();
  EXPECT_THAT(all.texts("regions", "name"), ElementsAre("omp parallel", "walk", "main"));
  EXPECT_EQ(all.integer("regions", "inclusive_ns", 1), 500);
  EXPECT_EQ(all.integer("regions", "count", 1), 3);
  EXPECT_EQ(all.integer("efficiency", "serial_ns"), 200 + 100 + 400);
  EXPECT_EQ(all.integer("efficiency", "parallel_ns"), 700);
}

TEST_F(Ranks, ExclusiveTimeAgreesWithCountingEachInstant) {
  std::mt19937 random(1);
  std::map<std::string, int64_t> expected;
  const std::function<void(int64_t, int64_t, int64_t, int64_t)> fill = [&](int64_t process, int64_t start, int64_t end,
                                                                           int64_t depth) {
    const std::string name(1, static_cast<char>('a' + random() % 5));
    int64_t& exclusive = expected[name] += end - start;
    for (int64_t at = start + random() % 3; at < end && depth < 5; at += random() % 3) {
      const int64_t until = std::min<int64_t>(end, at + 1 + random() % (end - start));
      exclusive -= until - at;
      fill(process, std::exchange(at, until), until, depth + 1);
    }
    range(process, name, start, end, "function", 1, depth);
    if (random() % 20 == 0) writer.flush();
  };
  for (const int64_t process : {0, 1, 2}) fill(process, 0, 5000, 0);
  const Stats all = stats();
  const std::vector<std::string> names = all.texts("regions", "name");
  ASSERT_EQ(names.size(), expected.size());
  for (size_t row = 0; row < names.size(); ++row)
    EXPECT_EQ(all.integer("regions", "exclusive_ns", row), expected[names[row]]);
}

TEST_F(Ranks, ScalingHasARowForEachRunInTheOrderOfRanks) {
  std::vector<std::unique_ptr<Report>> reports;
  std::vector<LabelledRun> runs;
  for (const int64_t ranks : {4, 1, 16, 2}) {
    const std::string file = folder.path(std::to_string(ranks));
    FileWriter halo(file);
    HaloRun{ranks, 5, [=](int64_t, int64_t) { return kMs - 3 * kCall + 16 * kMs / ranks; }}.write(halo);
    halo.finish();
    runs.push_back({"run", reports.emplace_back(std::make_unique<Report>(std::span(&file, 1))).get()});
  }
  TableCollector collector;
  write_scaling(runs, {}, collector);
  const ResultTable& table = collector.tables().at(0);
  EXPECT_EQ(table.at(3, "ranks"), Cell(16));
  EXPECT_EQ(table.at(3, "speedup"), Cell(17.0 / 2));
  EXPECT_EQ(table.at(2, "scaling_efficiency"), Cell(17.0 / 20));
}

TEST_F(Ranks, AdviceNamesTheSlowRankAndItsRegionWithoutAGpu) {
  const HaloRun slow = with_slow_rank(8, 5);
  const advise::Advice found = advice(slow);
  ASSERT_EQ(found.findings.size(), 1);
  EXPECT_EQ(found.findings[0].id, "straggler");
  EXPECT_THAT(found.findings[0].evidence, HasSubstr("rank 5"));
  EXPECT_EQ(found.findings[0].name, "compute");
  EXPECT_NEAR(*found.findings[0].saving_ns, elapsed_ns(slow) - elapsed_ns(with_slow_rank(8, -1)), 50 * kCall);
  EXPECT_TRUE(advice(with_slow_rank(8, -1)).findings.empty());
}

TEST_F(Ranks, AFixOfTheSlowestIsWorthWhatTheNextSlowestAllows) {
  const auto cost = [](int64_t rank, int64_t) { return rank == 1 ? 5 * kMs : rank == 6 ? 4 * kMs : 2 * kMs; };
  EXPECT_NEAR(*advice({8, 20, cost}).findings.at(0).saving_ns, 20 * kMs, 50 * kCall);
}

TEST_F(Ranks, AdviceFindsWaitingThatMovesFromRankToRank) {
  const advise::Advice found =
      advice({4, 40, [](int64_t rank, int64_t step) { return rank == step % 4 ? 6 * kMs : 2 * kMs; }});
  ASSERT_EQ(found.findings.size(), 1);
  EXPECT_EQ(found.findings[0].id, "waiting_in_turns");
  EXPECT_NEAR(*found.findings[0].saving_ns, 40 * 3 * kMs, 100 * kCall);
}

TEST_F(Ranks, AdviceFindsTimeInMpi) {
  EXPECT_EQ(advice({4, 40, [](int64_t, int64_t) { return kCall; }}).findings.at(0).id, "communication");
}

TEST_F(Ranks, WhatIfAgreesWithRunningTheChangedProgram) {
  for (uint32_t seed = 0; seed < 10; ++seed) {
    const auto cost = [=](int64_t rank, int64_t step) {
      return static_cast<int64_t>(std::mt19937(seed * 1000 + rank * 50 + step)() % 5000) * 2000;
    };
    const HaloRun before{3 + seed, 12, cost, 1 + seed % 5};
    HaloRun after = before;
    after.compute_ns = [=](int64_t rank, int64_t step) { return cost(rank, step) / 2; };
    EXPECT_EQ(advice(before).what_if.at(0, "saving_ns"), Cell(elapsed_ns(before) - elapsed_ns(after))) << seed;
  }
}

TEST(RankList, ComesBackAndRefusesWhatIsMalformed) {
  const std::vector<int64_t> ranks = {0, 1, 2, 3, 8, 7, 9, 10};
  EXPECT_EQ(format_rank_list(ranks), "0-3,8,7,9-10");
  EXPECT_EQ(parse_rank_list("0-3,8,7,9-10"), ranks);
  for (const char* text : {"3-1", "1,,2", "-1", "1-", "x", "0-99999999999"})
    EXPECT_TRUE(parse_rank_list(text).empty()) << text;
}

}  // namespace
}  // namespace warpglass::analysis
