// Who is blamed when a rank is held up by other things than a receive or a blocking collective.
#include <random>

#include "analysis/advise/advise.h"
#include "stats_fixture.h"
#include "support/held_run.h"

namespace warpglass::analysis {
namespace {

using namespace report;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::HeldRun;
using ::testing::IsEmpty;
using ::testing::Not;
using enum HeldRun::Ending;

constexpr int64_t kMs = 1'000'000;
constexpr int64_t kCall = HeldRun::kCallNs;

// In each, the first rank may have to wait for the second.
using Way = void (*)(HeldRun&, int64_t, int64_t);
constexpr auto kWays = std::to_array<Way>({
    [](HeldRun& run, int64_t held, int64_t other) { run.ssend(held, other); },
    [](HeldRun& run, int64_t held, int64_t other) { run.issend(held, other, kWait); },
    [](HeldRun& run, int64_t held, int64_t other) { run.issend(held, other, kPoll); },
    [](HeldRun& run, int64_t held, int64_t other) { run.send(other, held); },
    [](HeldRun& run, int64_t held, int64_t other) { run.probe(other, held, kWait); },
    [](HeldRun& run, int64_t held, int64_t other) { run.probe(other, held, kPoll); },
    [](HeldRun& run, int64_t held, int64_t other) { run.tested_receive(other, held); },
    [](HeldRun& run, int64_t, int64_t) { run.ibarrier(kWait); },
    [](HeldRun& run, int64_t, int64_t) { run.ibarrier(kPoll); },
    [](HeldRun& run, int64_t, int64_t) { run.joint("MPI_Comm_dup"); },
    [](HeldRun& run, int64_t, int64_t) { run.joint("MPI_Win_fence"); },
    [](HeldRun& run, int64_t, int64_t) { run.joint("MPI_File_write_at_all"); },
});

class Blame : public StatsTest {
 protected:
  Stats simulate(int64_t ranks, const std::function<void(HeldRun&)>& program, bool has_wait_tables = true,
                 bool finalizes = true) {
    FileWriter file(path);
    HeldRun run(file, ranks, has_wait_tables);
    program(run);
    run.finish(finalizes);
    file.finish();
    waited = run.waited;
    return stats_of(path, {.reports = {"efficiency", "ranks", "waits"}});
  }

  void expect_waits(const Stats& all, int64_t tolerance) {
    for (size_t rank = 0; rank < waited.size(); ++rank) {
      for (const char* column : {"late_sender_ns", "late_receiver_ns", "progress_wait_ns", "collective_wait_ns"})
        EXPECT_NEAR(all.integer("ranks", column, rank), waited[rank][column], tolerance) << column << " of " << rank;
    }
  }

  advise::Advice advice() const { return advise::advise(Report({&path, 1}), {}); }

  void construct(int64_t thread, std::string_view category, int64_t start, int64_t end, std::string_view name = "omp") {
    writer.add(Ranges::Row{kNull, kNull, start, end, name, "openmp", 0, thread, {}, category, kNull, {}, "push_pop"});
  }

  std::vector<std::map<std::string, int64_t>> waited;
};

TEST_F(Blame, PassesThroughARankThatIsHeldUpInAnyWay) {
  for (size_t way = 0; way < 2 * kWays.size(); ++way) {
    SCOPED_TRACE(way);
    const auto program = [&](HeldRun& run) {
      run.work(2, 10 * kMs);
      kWays[way / 2](run, 1, 2);
      run.send(1, 0);
    };
    const Stats all = simulate(3, program, way % 2 == 0);
    expect_waits(all, 10 * kCall);
    EXPECT_NEAR(all.integer("ranks", "caused_ns", 2), 20 * kMs, 10 * kCall);
    EXPECT_LT(all.integer("ranks", "useful_ns", 1), 20 * kCall);
    EXPECT_THAT(all.codes(), IsEmpty());
    const advise::Finding found = advice().findings.at(0);
    EXPECT_EQ(found.process, 2);
    EXPECT_NEAR(*found.saving_ns, 10 * kMs, 30 * kCall);
  }
}

TEST_F(Blame, RandomProgramsHaveTheirWaitsAndTheirSlowRank) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const int64_t ranks = 2 + seed % 7;
    const int64_t slow = random() % ranks;
    const auto program = [&](HeldRun& run) {
      for (int step = 0; step < 4; ++step) {
        for (int64_t rank = 0; rank < ranks; ++rank) run.work(rank, rank == slow ? 5 * kMs : kMs / 2);
        // Each rank depends on one that depends on the slow one.
        for (int64_t next = 1; next < ranks; ++next)
          kWays[random() % kWays.size()](run, (slow + next) % ranks, (slow + random() % next) % ranks);
      }
    };
    const Stats all = simulate(ranks, program, seed % 2 == 0);
    expect_waits(all, 4 * ranks * kShortestHoldNs / 2);
    EXPECT_EQ(all.integer("efficiency", "blamed_rank"), slow);
    EXPECT_EQ(all.integer("efficiency", "busiest_rank"), slow);
    EXPECT_GT(all.real("efficiency", "blamed_share"), 0.95);
    EXPECT_EQ(advice().findings.at(0).process, slow);
  }
}

TEST_F(Blame, ACallThatWaitsForSeveralThingsCountsEachInstantOnce) {
  const Stats all = simulate(3, [](HeldRun& run) {
    const int64_t sent = run.call(0, "MPI_Issend");
    const int64_t start = run.now[0];
    run.call(0, "MPI_Waitall", start + 9 * kMs + kCall);
    run.completion(0, start, sent);
    run.now[1] = start + 4 * kMs;
    run.message(1, 0, run.call(1, "MPI_Send"), start);
    run.now[2] = start + 9 * kMs;
    run.message(0, 2, sent, run.call(2, "MPI_Recv"));
  });
  EXPECT_EQ(all.integer("ranks", "late_sender_ns"), 4 * kMs);
  EXPECT_EQ(all.integer("ranks", "late_receiver_ns"), 5 * kMs);
}

TEST_F(Blame, ASendThatIsOverAtOnceDoesNotWaitForItsReceiver) {
  const Stats all = simulate(2, [](HeldRun& run) {
    const int64_t sent = run.call(0, "MPI_Isend");
    run.call(0, "MPI_Wait");
    run.call(0, "MPI_File_iwrite");
    run.call(0, "MPI_Wait", 9 * kMs);
    run.work(1, 8 * kMs);
    run.message(0, 1, sent, run.call(1, "MPI_Recv"));
  });
  EXPECT_EQ(all.table("waits").size(), 0);
  EXPECT_THAT(all.codes(), ElementsAre("blame_uncertain"));
}

TEST_F(Blame, ALateReceiverMayTakeTheMessageUpLongBeforeItsWait) {
  const Stats all = simulate(2, [](HeldRun& run) {
    run.call(0, "MPI_Ssend", 5 * kMs + 2 * kCall);
    run.work(1, 5 * kMs);
    run.call(1, "MPI_Irecv");
    run.work(1, 5 * kMs);
    run.message(0, 1, kCall, run.call(1, "MPI_Wait"));
  });
  EXPECT_EQ(all.integer("ranks", "late_receiver_ns"), 5 * kMs);
}

TEST_F(Blame, ARankThatBeginsInTimeAndThenStaysAwayIsBlamed) {
  for (const bool is_message : {false, true}) {
    const Stats all = simulate(2, [&](HeldRun& run) {
      const int64_t begun = run.call(0, is_message ? "MPI_Irecv" : "MPI_Iallreduce");
      run.call(1, is_message ? "MPI_Isend" : "MPI_Iallreduce");
      for (const int64_t rank : {0, 1}) {
        if (!is_message) run.collective(rank, "iallreduce", begun);
      }
      const int64_t start = run.now[0];
      run.work(1, 7 * kMs);
      run.call(1, "MPI_Wait");
      run.call(0, "MPI_Wait", run.now[1]);
      is_message ? run.message(1, 0, begun, start, 1 << 20) : run.completion(0, start, begun);
    });
    EXPECT_THAT(all.texts("waits", "kind"), ElementsAre("no_progress"));
    EXPECT_EQ(all.integer("ranks", "caused_ns", 1), 7 * kMs);
  }
}

// Rank 1 passes each broadcast on to the slow rank, and so is late for the root's next.
TEST_F(Blame, ARootThatIsHeldUpWaitsForTheLastToComeBeforeItLeft) {
  writer.add(Communicators::Row{0, "world", 3, "0-2"});
  const auto bcast = [&](int64_t rank, int64_t sequence, int64_t start_ms, int64_t end_ms) {
    writer.add(Processes::Row{.process = rank, .rank = rank});
    writer.add(Collectives::Row{.start_ns = start_ms * kMs,
                                .end_ns = end_ms * kMs,
                                .operation = "bcast",
                                .process = rank,
                                .root = 0,
                                .library = "mpi",
                                .communicator = 0,
                                .sequence = sequence});
  };
  for (const int64_t step : {0, 1}) {
    bcast(0, step, 0, 10 * step);
    bcast(1, step, 10 * step, 10 * step + 10);
    bcast(2, step, 10 * step + 10, 10 * step + 10);
  }
  const Stats all = stats();
  EXPECT_EQ(all.integer("ranks", "collective_wait_ns", 0), 10 * kMs);
  EXPECT_EQ(all.integer("ranks", "caused_ns", 2), 30 * kMs);
}

TEST_F(Blame, ARootThatWaitedInAGatherPassesItOnInTheBroadcast) {
  const Stats all = simulate(4, [](HeldRun& run) {
    for (int step = 0; step < 3; ++step) {
      run.work(2, 10 * kMs);
      run.rooted("gather");
      run.rooted("bcast");
    }
  });
  expect_waits(all, 0);
  EXPECT_NEAR(all.integer("ranks", "caused_ns", 2), 90 * kMs, 50 * kCall);
}

TEST_F(Blame, AWaitThatAllSharedDoesNotExcuseLaterWork) {
  const Stats all = simulate(4, [](HeldRun& run) {
    run.work(0, 10 * kMs);
    run.rooted("bcast");
    run.work(2, 4 * kMs);
    run.ibarrier(kWait);
  });
  EXPECT_NEAR(all.integer("ranks", "caused_ns", 0), 30 * kMs, 20 * kCall);
  EXPECT_NEAR(all.integer("ranks", "caused_ns", 2), 12 * kMs, 20 * kCall);
}

TEST_F(Blame, ARankThatIsSlowAfterTheLastMeetingIsAStraggler) {
  for (const int64_t slow : {0, 2}) {
    for (const bool gathers : {false, true}) {
      simulate(4, [&](HeldRun& run) {
        run.work(3, kMs / 10);
        run.ibarrier(kWait);
        for (int64_t rank = 0; rank < 4; ++rank) run.work(rank, rank == slow ? 10 * kMs : 2 * kMs);
        if (gathers) run.rooted("gather");
      });
      const advise::Finding found = advice().findings.at(0);
      EXPECT_EQ(found.process, slow);
      EXPECT_NEAR(*found.saving_ns, 8 * kMs, 200 * kCall);
    }
  }
}

TEST_F(Blame, WorkAtTheEdgesOfAWindowIsUseful) {
  simulate(2, [](HeldRun& run) {
    run.work(1, 10 * kMs);
    run.send(1, 0);
    run.work(1, 10 * kMs);
  });
  const auto useful = [&](Span window, size_t rank) {
    return stats_of(path, {.reports = {"ranks"}, .filter = {.time = window}}).integer("ranks", "useful_ns", rank);
  };
  EXPECT_EQ(useful({2 * kMs, 5 * kMs}, 0), 0);
  EXPECT_EQ(useful({2 * kMs, 5 * kMs}, 1), 3 * kMs);
  EXPECT_EQ(useful({8 * kMs, 15 * kMs}, 1), 7 * kMs - kCall);
  EXPECT_EQ(useful({12 * kMs, 15 * kMs}, 0), 0);  // it is in MPI_Finalize
}

TEST_F(Blame, PausesBetweenPollsAreWaitingWithAWarning) {
  const Stats all = simulate(2, [](HeldRun& run) {
    run.pause_ns = kMs;
    run.work(1, 20 * kMs);
    run.tested_receive(1, 0);
  });
  expect_waits(all, 0);
  EXPECT_THAT(all.codes(), ElementsAre("polling_with_pauses"));
  EXPECT_THAT(advice().findings.at(0).evidence, HasSubstr("upper bound"));
}

TEST_F(Blame, WorkBetweenPollsIsNoWaiting) {
  const Stats all = simulate(2, [](HeldRun& run) {
    run.work(1, 20 * kMs);
    const int64_t sent = run.call(1, "MPI_Send");
    while (run.now[0] < sent) {
      run.call(0, "MPI_Test");
      run.call(0, "interior", run.now[0] + kMs);
    }
    run.message(1, 0, sent, run.call(0, "MPI_Test"));
  });
  EXPECT_EQ(all.table("waits").size(), 0);
}

TEST_F(Blame, UnexplainedTimeInMpiIsNotTakenForLatenessWithoutAWord) {
  const Stats all = simulate(3, [](HeldRun& run) {
    run.call(1, "MPI_Win_lock", 10 * kMs);
    run.joint("MPI_Win_free");
  });
  EXPECT_EQ(all.integer("ranks", "unexplained_ns", 1), 10 * kMs);
  ASSERT_THAT(all.codes(), ElementsAre("blame_uncertain"));
  EXPECT_THAT(all.caveats[0].message, HasSubstr("Rank 1 spends"));
  EXPECT_THAT(advice().findings.at(0).evidence, HasSubstr("may be holding it up"));
}

TEST_F(Blame, AHangIsTheFaultOfTheRankThatStayedAway) {
  for (const std::string_view own_call : {"", "MPI_Finalize", "MPI_Recv"}) {
    const auto program = [&](HeldRun& run) {
      for (const int64_t rank : {0, 2}) run.call(rank, "MPI_Allreduce", 500 * kMs + kCall, true);
      if (!own_call.empty()) run.call(1, own_call, 500 * kMs + kCall, true);
    };
    const Stats all = simulate(3, program, true, false);
    ASSERT_THAT(all.codes(), Contains("ranks_hung"));
    const bool is_deadlock = own_call == "MPI_Recv";
    EXPECT_EQ(all.integer("ranks", "caused_ns", 1), is_deadlock ? 0 : 1000 * kMs);
    EXPECT_THAT(all.caveats[0].message, HasSubstr(is_deadlock ? "deadlock" : "goes to rank 1"));
    EXPECT_EQ(advice().warnings.at(0).code, "ranks_hung");
  }
  const auto stopped = [](HeldRun& run) { run.call(0, "MPI_Allreduce", kMs, true); };
  EXPECT_THAT(simulate(2, stopped, true, false).codes(), Not(Contains("ranks_hung")));
}

TEST_F(Blame, RanksThatMayWaitForEachOtherDoNotBlameOneThatIsDone) {
  const auto program = [&](HeldRun& run) {
    run.work(2, kMs);
    run.ibarrier(kWait);
    for (const int64_t rank : {0, 1, 2}) run.call(rank, rank == 2 ? "MPI_Finalize" : "MPI_Recv", 500 * kMs, true);
  };
  const Stats all = simulate(3, program, true, false);
  EXPECT_THAT(all.texts("waits", "kind"), Not(Contains("hang")));
  EXPECT_THAT(all.caveats.at(0).message, HasSubstr("may be a deadlock, or rank 2 went on to MPI_Finalize"));
  EXPECT_THAT(advice().findings, IsEmpty());
}

TEST_F(Blame, ARankThatComesBackToMpiOnlyToFailIsBlamedForTheHang) {
  const auto program = [&](HeldRun& run) {
    for (const int64_t rank : {0, 2}) run.call(rank, "MPI_Barrier", 500 * kMs + kCall, true);
    run.work(1, 495 * kMs);
    run.call(1, "MPI_Send", 500 * kMs, true);
  };
  const Stats all = simulate(3, program, true, false);
  EXPECT_EQ(all.integer("ranks", "caused_ns", 1), 1000 * kMs);
  EXPECT_THAT(all.caveats.at(0).message, HasSubstr("rank 1, which went on to MPI_Send"));
}

TEST_F(Blame, ThreadsWaitAtBarriersForTheLastLessTheTasksThatTheyRun) {
  for (const int64_t start : {0, 1000}) {
    for (const int64_t thread : {1, 2, 3}) {
      construct(thread, "barrier", start + (thread == 2 ? 500 : 0), start + 510);
      construct(thread, "implicit_barrier", start + (thread == 3 ? 700 : 600), start + 1000);
      construct(thread, "parallel", start, start + 1000, "uneven");
    }
    construct(1, "task", start + 100, start + 300);
    construct(1, "task", start + 150, start + 250);
  }
  construct(1, "parallel", 2000, 3000, "alone");
  const Stats all = stats();
  ASSERT_THAT(all.texts("barriers", "name"), ElementsAre("uneven"));
  EXPECT_EQ(all.integer("barriers", "count"), 2);
  EXPECT_EQ(all.integer("barriers", "barriers"), 4);
  EXPECT_EQ(all.integer("barriers", "wait_ns"), 2 * (300 + 500 + 100 + 100));
  EXPECT_EQ(all.integer("barriers", "blamed_thread"), 2);
  EXPECT_DOUBLE_EQ(all.real("barriers", "blamed_share"), 0.8);
  EXPECT_DOUBLE_EQ(all.real("efficiency", "thread_load_balance"), 2.0 / 3);
}

TEST_F(Blame, SizesThatATraceLacksAreNotZero) {
  for (const int64_t rank : {0, 1}) {
    writer.add(Processes::Row{.process = rank, .rank = rank});
    writer.add(Collectives::Row{.start_ns = 0, .end_ns = 9, .operation = "allreduce", .process = rank});
    writer.add(Collectives::Row{.start_ns = 10, .end_ns = 11, .operation = "bcast", .process = rank, .input_bytes = 0});
    writer.add(
        Collectives::Row{.start_ns = 12, .end_ns = 12, .operation = "barrier", .process = rank, .input_bytes = 0});
  }
  writer.add(Messages::Row{1, 2, 0, 1});
  const Stats all = stats();
  EXPECT_TRUE(all.is_null("collectives", "input_bytes", 0));
  EXPECT_EQ(all.integer("collectives", "input_bytes", 1), 0);
  EXPECT_TRUE(all.is_null("collectives", "output_bytes", 1));
  EXPECT_TRUE(all.is_null("collectives", "input_bytes", 2));
  EXPECT_TRUE(all.is_null("efficiency", "collective_bytes"));
  EXPECT_TRUE(all.is_null("efficiency", "message_bytes"));
  EXPECT_TRUE(all.is_null("matrix", "bytes"));
}

}  // namespace
}  // namespace warpglass::analysis
