#include "analysis/scan.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "base/cores.h"

namespace warpglass::analysis {
namespace {

using namespace report;

constexpr size_t kMostThreads = 6;  // commits take a good part of the time, so more would only wait
constexpr size_t kFramesAheadForEachThread = 2;
constexpr uint64_t kRowsWorthAThread = 50'000;

size_t useful_threads(uint64_t rows) { return std::min({usable_cores(), kMostThreads, 1 + rows / kRowsWorthAThread}); }

class Pass {
 public:
  Pass(const Report& report, const Filter& filter, std::span<Accumulator* const> accumulators, const Progress& progress)
      : report_(report), filter_(filter), accumulators_(accumulators), progress_(progress) {
    std::vector<std::pair<int64_t, const FrameInfo*>> by_start;
    for (const Table* table : all_tables()) {
      for (const FrameInfo& info : report.frames(*table)) {
        const auto wants = [&](const Accumulator* accumulator) { return accumulator->wants(info).has_value(); };
        if (!std::ranges::any_of(accumulators, wants) || !filter.may_match(info)) continue;
        by_start.emplace_back(span_of(info).start, &info);
        total_rows_ += info.rows;
      }
    }
    std::ranges::stable_sort(by_start, {}, [](const auto& entry) { return entry.first; });
    for (const auto& [start, info] : by_start) frames_.push_back(info);
  }

  void run(size_t threads) {
    if (threads == 0) threads = useful_threads(total_rows_);
    most_ahead_ = threads * kFramesAheadForEachThread;
    {
      std::vector<std::jthread> helpers;
      try {
        while (helpers.size() + 1 < threads) helpers.emplace_back([this] { work(); });
      } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads do the same work
      }
      work();
    }
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  using Commits = std::vector<Accumulator::Commit>;

  Commits prepare(const FrameInfo& info) const {
    std::vector<Accumulator*> takers;
    ColumnSet wanted = 0;
    for (Accumulator* accumulator : accumulators_) {
      if (const auto columns = accumulator->wants(info)) {
        takers.push_back(accumulator);
        wanted |= *columns;
      }
    }
    Commits commits;
    if (const auto frame = takers.empty() ? nullptr : filter_.read(report_, info, wanted)) {
      for (Accumulator* taker : takers) commits.push_back(taker->prepare(info, frame));
    }
    return commits;
  }

  void commit(const FrameInfo& info, const Commits& commits) {
    for (const Accumulator::Commit& step : commits) step();
    done_rows_ += info.rows;
    if (progress_) progress_(done_rows_, total_rows_);
  }

  // Whichever thread finds the next frame ready takes it out of `ready_`, and so is the only one to commit.
  void take_turns() {
    std::unique_lock lock(mutex_);
    while (!failure_ && next_commit_ < frames_.size()) {
      if (auto ready = ready_.extract(next_commit_)) {
        lock.unlock();
        commit(*frames_[ready.key()], std::exchange(ready.mapped(), {}));
        lock.lock();
        ++next_commit_;
        changed_.notify_all();
      } else if (next_frame_ < std::min(frames_.size(), next_commit_ + most_ahead_)) {
        const size_t index = next_frame_++;
        lock.unlock();
        Commits commits = prepare(*frames_[index]);
        lock.lock();
        ready_.emplace(index, std::move(commits));
      } else {
        changed_.wait(lock);
      }
    }
  }

  void work() {
    try {
      take_turns();
    } catch (...) {
      const std::lock_guard lock(mutex_);
      failure_ = std::current_exception();
      changed_.notify_all();
    }
  }

  const Report& report_;
  const Filter& filter_;
  std::span<Accumulator* const> accumulators_;
  const Progress& progress_;
  std::vector<const FrameInfo*> frames_;
  uint64_t total_rows_ = 0;
  uint64_t done_rows_ = 0;
  size_t most_ahead_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  size_t next_frame_ = 0;
  size_t next_commit_ = 0;
  std::map<size_t, Commits> ready_;
  std::exception_ptr failure_;
};

}  // namespace

void scan(const Report& report, const Filter& filter, std::span<Accumulator* const> accumulators,
          const Progress& progress, size_t threads) {
  std::vector<Accumulator*> unfinished(accumulators.begin(), accumulators.end());
  while (!unfinished.empty()) {
    Pass(report, filter, unfinished, progress).run(threads);
    std::erase_if(unfinished, [](Accumulator* accumulator) { return !accumulator->finish_pass(); });
  }
}

}  // namespace warpglass::analysis
