#include <sys/resource.h>

#include <cmath>
#include <random>

#include "base/units.h"
#include "report/job/clock_fit.h"
#include "report/job_tables.h"
#include "report/rank_tables.h"
#include "support/rank_files.h"
#include "unit/report/report_fixture.h"

namespace warpglass::report {
namespace {

struct HostClock {
  int64_t offset;
  double drift;
  double wobble_ns;         // over a period of ten seconds
  int64_t turn = kMaxTime;  // when the drift changes its sign

  int64_t operator()(int64_t time) const {
    const auto real = static_cast<double>(time);
    return time + offset +
           std::llround(drift * static_cast<double>(time < turn ? time : 2 * turn - time) +
                        wobble_ns * std::sin(real * 6.28e-10));
  }
};

struct Exchanges {
  std::vector<HostClock> hosts;
  std::vector<std::pair<Reading, Reading>> messages;

  void send(size_t from, size_t to, int64_t time, int64_t latency) {
    messages.push_back({{from, hosts[from](time)}, {to, hosts[to](time + latency)}});
  }

  std::vector<FittedClock> fit(int64_t end) const {
    std::vector<int64_t> starts;
    std::vector<int64_t> ends;
    for (const HostClock& host : hosts) {
      starts.push_back(host(0));
      ends.push_back(host(end));
    }
    return fit_clocks(starts, ends, [&](const Precedes& precedes) {
      for (const auto& [sent, received] : messages) precedes(sent, received);
    });
  }

  void expect_causal(const std::vector<FittedClock>& clocks) const {
    for (const auto& [sent, received] : messages)
      ASSERT_LE(clocks[sent.clock].correction(sent.time), clocks[received.clock].correction(received.time));
  }
};

TEST(ClockFit, FindsOffsetsAndDriftsAndFollowsWobbles) {
  constexpr int64_t kEnd = 10 * kSecond;
  std::mt19937_64 random(1);
  for (int round = 0; round < 8; ++round) {
    const double wobble = round % 2 == 0 ? 0 : 200'000;
    Exchanges run;
    for (int host = 0; host < 2 + round / 2; ++host) {
      run.hosts.push_back({static_cast<int64_t>(random() % (int64_t{1} << (8 * round + 4))),
                           (static_cast<double>(random() % 2001) - 1000) * 1e-6, host % 2 * wobble});
    }
    for (int i = 0; i < 4000; ++i) {
      run.send(random() % run.hosts.size(), random() % run.hosts.size(), static_cast<int64_t>(random() % kEnd),
               static_cast<int64_t>(2000 + random() % 3000));
    }
    const std::vector<FittedClock> clocks = run.fit(kEnd);
    run.expect_causal(clocks);
    for (size_t host = 1; host < clocks.size(); ++host) {
      int64_t before = kNull;
      for (int64_t time = 0; time < kEnd; time += 3 * kMillisecond) {
        const int64_t corrected = clocks[host].correction(run.hosts[host](time));
        ASSERT_LT(std::exchange(before, corrected), corrected);
        const int64_t error = std::abs(corrected - clocks[0].correction(run.hosts[0](time)));
        ASSERT_LE(error, 3000 + std::llround(wobble / 2)) << "round " << round;
      }
    }
  }
}

TEST(ClockFit, FollowsDriftsThatChangeWhileRanksAreHeldUp) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 6; ++round) {
    const auto turn = static_cast<int64_t>(random() % kSecond);
    Exchanges run{{{0, 0, 0}, {kSecond, 2e-3, 0, turn}, {-kSecond, -3e-3, 0, turn}}};
    for (int64_t time = 0; time < kSecond; time += static_cast<int64_t>(random() % kMillisecond)) {
      const auto latency = static_cast<int64_t>(500 + random() % (random() % 3 == 0 ? 20 * kMillisecond : 2000));
      run.send(random() % 3, random() % 3, time, latency);
    }
    run.expect_causal(run.fit(kSecond + 20 * kMillisecond));
  }
}

TEST(ClockFit, LeavesClocksAloneThatNothingContradicts) {
  Exchanges run{{{0, 0, 0}, {400, 0, 0}}};
  run.send(0, 1, 1000, 5000);
  run.send(1, 0, kSecond, 3000);
  const FittedClock clock = run.fit(kSecond)[1];
  EXPECT_EQ(clock.correction(kSecond), kSecond);
  EXPECT_EQ(clock.error_ns, 4000);
}

TEST(ClockFit, MovesAClockThatOnlyListensNoFurtherThanItMust) {
  Exchanges run{{{kSecond, 1e-4, 0}, {0, 0, 0}}};
  for (int64_t time = 0; time < kSecond; time += kMillisecond) run.send(0, 1, time, 5000);
  const std::vector<FittedClock> clocks = run.fit(kSecond);
  run.expect_causal(clocks);
  EXPECT_NEAR(clocks[1].offset_ns, kSecond + 95'000, 1000);
  EXPECT_FALSE(clocks[1].error_ns);
}

using Job = ReportTest;

TEST_F(Job, OpensMoreRanksThanItMayHaveDescriptors) {
  constexpr int64_t kRanks = 512;
  for (int64_t rank = 0; rank < kRanks; ++rank) write_rank_file(folder_.path(""), rank, kRanks, 3);
  rlimit before{};
  getrlimit(RLIMIT_NOFILE, &before);
  const rlimit few{32, before.rlim_max};
  setrlimit(RLIMIT_NOFILE, &few);
  const Report& report = open_paths({folder_.path("")});
  setrlimit(RLIMIT_NOFILE, &before);

  EXPECT_EQ(warnings(), "");
  const std::vector<int64_t> sent = numbers(Messages::kTable, Messages::send_ns);
  const std::vector<int64_t> received = numbers(Messages::kTable, Messages::receive_ns);
  ASSERT_EQ(sent.size(), 6 * kRanks);
  for (size_t i = 0; i < sent.size(); ++i) ASSERT_NEAR(received[i] - sent[i], 100, 2);
  EXPECT_EQ(report.rows<ClockCorrections>().size(), kRanks / 4);
  for (const Processes::Row& process : report.rows<Processes>()) ASSERT_EQ(process.process, process.rank);
}

TEST_F(Job, NamesTheRanksThatAreMissing) {
  for (const int64_t rank : {1, 2, 4}) write_rank_file(folder_.path(""), rank, 8, 1);
  open_paths({folder_.path("")});
  EXPECT_THAT(warnings(), AllOf(HasSubstr("ranks 0,3,5-7 of 8 are missing"),
                                HasSubstr("of 10 messages, 4 have no recorded receive and 4 no recorded send")));
}

}  // namespace
}  // namespace warpglass::report
