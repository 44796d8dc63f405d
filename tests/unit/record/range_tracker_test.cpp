#include "record/drain/range_tracker.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>
#include <set>
#include <thread>

#include "report/report.h"
#include "support/scratch_folder.h"

namespace warpglass::record {
namespace {

using report::kNull;

constexpr int32_t kThreads = 3;
constexpr uint32_t kDomains = 2;

// All that happened to a range, from which the expected answers are worked out by going through every range.
struct Truth {
  int32_t thread;
  bool pushed;
  uint32_t domain;
  int64_t start;
  int64_t end = kNever;
  int64_t end_thread = kNull;
};

class RangeTrackerTest : public ::testing::TestWithParam<int> {
 protected:
  // A range's id is its place in `truths_` from 1, and its name is that id.
  std::vector<int64_t> open_at(int64_t time, const std::function<bool(const Truth&)>& wanted) const {
    std::vector<int64_t> ids;
    for (size_t i = 0; i < truths_.size(); ++i) {
      if (truths_[i].start <= time && time < truths_[i].end && wanted(truths_[i])) ids.push_back(i + 1);
    }
    return ids;
  }

  std::string path_at(int32_t thread, int64_t time) const {
    std::string path;
    for (const int64_t id : open_at(time, [&](const Truth& range) { return range.thread == thread; })) {
      path += (path.empty() ? "" : "/") + std::to_string(id);
    }
    return path;
  }

  Annotation begin(const Truth& truth) {
    truths_.push_back(truth);
    return {.name = std::to_string(truths_.size()), .thread = truth.thread};
  }

  void act(int64_t time) {
    const auto thread = static_cast<int32_t>(random_() % kThreads);
    const auto domain = static_cast<uint32_t>(random_() % kDomains);
    const auto stack = open_at(
        time, [&](const Truth& range) { return range.pushed && range.thread == thread && range.domain == domain; });
    const auto started = open_at(time, [](const Truth& range) { return !range.pushed; });
    const auto choice = random_() % 10;
    if (random_() % 50 == 0) tracker_.forget_keys();
    if (choice < 2) {
      Annotation annotation = begin({thread, true, domain, time});
      tracker_.push(thread, {truths_.size()}, domain, stack.size(), time, [&] { return annotation; });
    } else if (choice < 3) {
      tracker_.push(begin({thread, true, domain, time}), domain, stack.size(), time);
    } else if (choice < 6 && !stack.empty()) {
      truths_[stack.back() - 1].end = time;
      tracker_.pop(thread, domain, stack.size() - 1, time);
    } else if (choice < 8 && started.size() < 10) {
      const uint64_t id = truths_.size() + 1;
      tracker_.start(begin({thread, false, domain, time}), id, time);
    } else if (!started.empty()) {
      const int64_t id = started[random_() % started.size()];
      Truth& range = truths_[id - 1];
      range.end = time;
      if (range.thread != thread) range.end_thread = thread;
      tracker_.end(thread, id, time);
    }
  }

  report::Report finish(int64_t time) {
    tracker_.write_open_ranges(*recording_, time);
    const OutputFile file = router_.finish(*recording_);
    while (!file.result()) std::this_thread::yield();
    return report::Report(std::vector{file.result()->path});
  }

  void check(const report::Ranges::Row& row, int64_t end_of_run) const {
    const Truth& range = truths_.at(row.id - 1);
    const auto outer =
        open_at(range.start - 1, [&](const Truth& other) { return other.pushed && other.thread == range.thread; });
    EXPECT_EQ(std::tuple(row.name, row.thread, row.start_ns, row.end_ns, row.end_thread, row.unfinished),
              std::tuple(std::to_string(row.id), range.thread, range.start, std::min(range.end, end_of_run),
                         range.end_thread, range.end == kNever));
    EXPECT_EQ(row.depth, outer.size());
    EXPECT_EQ(row.parent, outer.empty() ? kNull : outer.back());
    EXPECT_EQ(row.range_path, path_at(range.thread, range.start - 1));
  }

  std::mt19937 random_{static_cast<uint32_t>(GetParam())};
  testing::ScratchFolder folder_;
  Options options_{.output = folder_.path("run")};
  Router router_{options_, 1};
  Recording* recording_ = router_.open_window(kNull, 0)->recording;
  RunContext run_{options_, router_};
  ProcessContext context_{run_, 0};
  RangeTracker tracker_{context_};
  std::vector<Truth> truths_;
};

TEST_P(RangeTrackerTest, RowsAgreeWithBruteForce) {
  constexpr int64_t kEnd = 600;
  for (int64_t time = 1; time < kEnd; ++time) act(time);
  const report::Report report = finish(kEnd);
  std::multiset<int64_t> ids;
  for (const report::FrameInfo& info : report.frames(report::Ranges::kTable)) {
    const auto frame = report.read(info);
    for (size_t i = 0; i < frame->rows; ++i) {
      check(frame->row<report::Ranges>(i), kEnd);
      ids.insert(frame->row<report::Ranges>(i).id);
    }
  }
  EXPECT_EQ(ids.size(), truths_.size());
  EXPECT_EQ(std::adjacent_find(ids.begin(), ids.end()), ids.end());
}

TEST_P(RangeTrackerTest, CallsBelongToTheirThreadsRangesAndBackwardOnesToTheCallersToo) {
  constexpr int32_t kCaller = 1;
  constexpr int32_t kBackward = 2;
  tracker_.set_system_name(kBackward, "pt_autograd_0");
  for (int64_t time = 1; time < 600; ++time) {
    act(time);
    const std::string callers = path_at(kCaller, time);
    const std::string own = path_at(kBackward, time);
    ASSERT_EQ(tracker_.innermost(kCaller).path, callers);
    for (int call = 0; call < 2; ++call) ASSERT_EQ(path_of(tracker_.scope_of_call(kCaller)), callers);
    ASSERT_EQ(path_of(tracker_.scope_of_call(0)), path_at(0, time));
    const std::string joint = callers.empty() || own.empty() ? "" : "/";
    ASSERT_EQ(path_of(tracker_.scope_of_call(kBackward)), fmt::format("{}{}{}", callers, joint, own));
  }
}

TEST_P(RangeTrackerTest, ForgetsNoOpenRangeAmongManyBriefThreads) {
  for (int64_t time = 1; time < 100; ++time) act(time);
  for (int32_t thread = kThreads; thread < 5000; ++thread) {
    tracker_.push({.thread = thread}, 0, 0, 100);
    tracker_.pop(thread, 0, 0, 100);
  }
  for (int32_t thread = 0; thread < kThreads; ++thread) {
    EXPECT_EQ(path_of(tracker_.scope_of_call(thread)), path_at(thread, 100));
  }
}

TEST_P(RangeTrackerTest, KeepsOpenRangesWhileDistinctNamesFillTheTree) {
  for (int64_t time = 1; time < 100; ++time) act(time);
  const std::string name(60'000, 'n');
  for (uint64_t key = 0; key < 1600; ++key) {
    tracker_.push(kThreads, {key, 0, name}, 0, 0, 100, [&] { return Annotation{.name = "long", .thread = kThreads}; });
    ASSERT_EQ(tracker_.innermost(kThreads).path, "long");
    tracker_.pop(kThreads, 0, 0, 100);
    if (key == 20) tracker_.push(kThreads + 1, {}, 0, 0, 100, [] { return Annotation{.name = "kept"}; });
  }
  EXPECT_EQ(tracker_.innermost(kThreads + 1).path, "kept");
  for (int32_t thread = 0; thread < kThreads; ++thread)
    EXPECT_EQ(path_of(tracker_.scope_of_call(thread)), path_at(thread, 100));
}

INSTANTIATE_TEST_SUITE_P(Seeds, RangeTrackerTest, ::testing::Range(0, 10));

}  // namespace
}  // namespace warpglass::record
