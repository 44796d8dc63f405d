#include "record/watched_process.h"

#include <fmt/core.h>

#include <csignal>

#include "record/cupti_version.h"
#include "record/drain/troubles.h"
#include "record/process_status.h"
#include "report/launch_tables.h"

namespace warpglass::record {
namespace {

constexpr size_t kEventsPerTurn = 20'000;

}  // namespace

WatchedProcess::WatchedProcess(RunContext& run, int64_t number, int32_t pid, std::string command)
    : number_(number), pid_(pid), command_(std::move(command)), events_(run, number) {}

void WatchedProcess::attach(std::unique_ptr<SpoolReader> spool) {
  spool_ = std::move(spool);
  launcher_job_ = spool_->shared().launcher_job;
  if (is_in_job()) events_.context().router.define(report::LaunchedProcesses::Row{number_, launcher_job_});
}

bool WatchedProcess::read(int64_t cut, size_t limit) {
  if (!spool_) return true;
  ProcessContext& context = events_.context();
  context.lost_records |= spool_->shared().lost_events > 0;
  const bool caught_up =
      spool_->read(cut, limit, [&](EventRun& run) { read_until_ = std::max(read_until_, events_.handle(run)); });
  events_.end_batch();
  if (const int64_t corrupt = spool_->take_corrupt_chunks()) note_corruption(context, corrupt);
  const uint64_t lost = spool_->shared().lost_events;
  if (lost > losses_counted_) {
    context.router.count_loss(
        number_,
        {"spool_full",
         "`warpglass record` was stopped or starved of CPU time, over 2,000 threads used NVTX or over 1,000 took a "
         "call stack at once, or a signal handler interrupted NVTX and called it"},
        static_cast<int64_t>(lost - std::exchange(losses_counted_, lost)));
  }
  return caught_up;
}

bool WatchedProcess::drain() {
  const int64_t cut = spool::now();
  const bool caught_up = read(cut, turn_scale_ * kEventsPerTurn);
  // Beginning a turn costs as much as thousands of the cheapest events.
  const bool quick = !caught_up && spool::now() - cut < 5 * kMillisecond;
  turn_scale_ = quick ? std::min<size_t>(2 * turn_scale_, 8) : 1;
  if (caught_up) read_until_ = cut;
  if (events_.facts().version != described_version_) describe();
  return caught_up;
}

void WatchedProcess::order(bool open) {
  if (!spool_ || (order_ != spool::kNoOrder && spool::orders_open(order_) == open)) return;
  spool::Spool& shared = spool_->shared();
  shared.order = order_ = spool::next_order(order_, open);
  spool::wake_waiters(shared.order);
  spool::ring_doorbell(shared);
}

bool WatchedProcess::has_obeyed() const {
  const ProcessFacts& facts = events_.facts();
  return !facts.traces_cuda() || facts.watermark.last || spool_->shared().obeyed_order == order_;
}

int64_t WatchedProcess::complete() const {
  const ProcessFacts& facts = events_.facts();
  return facts.traces_cuda() && !facts.watermark.last ? std::min(read_until_, facts.watermark.complete) : read_until_;
}

WatchedProcess::End::How WatchedProcess::check() {
  const std::optional<ProcessStatus> status = read_process_status(pid_);
  if (!status) return kill(pid_, 0) == 0 || errno == EPERM ? End::kStillRunning : End::kEnded;  // /proc may hide it
  if (start_ticks_.value_or(status->start_ticks) != status->start_ticks) return End::kEnded;
  start_ticks_ = status->start_ticks;
  if (spool_ && stack_ == 0) stack_ = status->stack;
  if (stack_ != 0 && status->stack != 0 && status->stack != stack_) return End::kExec;
  const int64_t peak = std::max(status->usage.max_rss_bytes, sampled_usage_ ? sampled_usage_->max_rss_bytes : 0);
  sampled_usage_ = {peak, status->usage.user_ns, status->usage.system_ns};
  return status->ended ? End::kEnded : End::kStillRunning;
}

void WatchedProcess::describe() { describe({.ending = "running"}, std::nullopt); }

void WatchedProcess::describe(report::Processes::Row row, const std::optional<spool::Usage>& final_usage) {
  const ProcessFacts& facts = events_.facts();
  described_version_ = facts.version;
  const std::string host = host_name();
  row.process = number_;
  row.pid = pid_;
  row.host = host;
  row.command = facts.started ? facts.command : command_;
  row.start_ns = number_ == 0 ? 0 : std::min(facts.first_event, spool::now());
  row.parent_pid = facts.started ? facts.started->parent_pid : getpid();
  if (facts.started && facts.started->rank >= 0) row.rank = facts.started->rank;
  if (facts.started && facts.started->world_size > 0) row.world_size = facts.started->world_size;
  if (const auto& usage = final_usage ? final_usage : sampled_usage_) {
    if (usage->max_rss_bytes > 0) row.max_rss_bytes = usage->max_rss_bytes;
    row.user_ns = usage->user_ns;
    row.system_ns = usage->system_ns;
    row.usage_sampled = final_usage ? 0 : 1;
  }
  const spool::CudaStarted cuda = facts.cuda.value_or(spool::CudaStarted{});
  const std::string driver = fmt::format("{}.{}", cuda.driver_version / 1000, cuda.driver_version % 1000 / 10);
  const std::string cupti = cupti_version_text(static_cast<int>(cuda.cupti_version));
  if (cuda.driver_version != 0) row.driver_version = driver;
  if (cuda.cupti_version != 0) row.cupti_version = cupti;
  events_.context().router.define(row);
}

void WatchedProcess::close(const End& end, int64_t time) {
  const bool running = end.how == End::kStillRunning;
  const int64_t cut = running ? spool::now() : kNever;
  while (!read(cut, kEventsPerTurn)) {
  }
  if (!running) time = std::max(time, std::min(read_until_, spool::now()));
  read_until_ = time;
  events_.close(time);

  const ProcessFacts& facts = events_.facts();
  const bool exited = spool_ ? spool_->shared().exiting.load() : !end.killed;
  report::Processes::Row row{.end_ns = running ? report::kNull : time, .ending = exited ? "exit" : "abrupt"};
  if (end.how != End::kEnded) row.ending = running ? "running" : "exec";
  // A rank that is killed loses nothing but GPU records, and has a warning of its own.
  if (running || (end.killed && !uses_mpi()) || (facts.traces_cuda() && !facts.watermark.last))
    row.complete_ns = complete();
  // An exit handler that ran after ours, or another thread, launched more.
  if (facts.traces_cuda() && events_.last_launch() > facts.watermark.complete)
    row.complete_ns = facts.watermark.complete;
  describe(row, !end.usage && spool_ && exited ? spool_->shared().usage : end.usage);
  events_.context().router.retire(number_);
}

}  // namespace warpglass::record
