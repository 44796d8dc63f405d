#include "report/job/clocks.h"

#include <algorithm>
#include <set>

#include "report/frame_builder.h"
#include "report/job/clock_fit.h"
#include "report/job/jobs.h"
#include "report/job/pairing.h"
#include "report/job_tables.h"
#include "report/rank_tables.h"

namespace warpglass::report {
namespace {

// No rank leaves one of these before all have entered it.
bool is_barrier(const Collectives::Row& row) {
  const bool needs_all = row.operation == "allreduce" || row.operation == "allgather" || row.operation == "alltoall";
  return row.library == "mpi" && (row.operation == "barrier" || (needs_all && row.output_bytes > 0));
}

std::set<int64_t> intercommunicators(const Report& report) {
  std::set<int64_t> found;
  for (const FrameInfo& info : report.frames(Communicators::kTable)) {
    const auto frame = report.read(info, columns({Communicators::communicator, Communicators::first_group}));
    for (size_t row = 0; frame && row < frame->rows; ++row) {
      if (frame->column(Communicators::first_group)[row] != kNull)
        found.insert(frame->column(Communicators::communicator)[row]);
    }
  }
  return found;
}

// Each clock is set against the first alone, so that the evidence grows with the hosts and not with their pairs.
class Barrier {
 public:
  // Returns how many ranks have been added.
  int64_t add(size_t clock, int64_t start, int64_t end) {
    auto& [last_in, first_out] = spans_.try_emplace(clock, start, end).first->second;
    last_in = std::max(last_in, start);
    first_out = std::min(first_out, end);
    return ++ranks_;
  }

  void testify(const Precedes& precedes) const {
    const auto& [first, own] = *spans_.begin();
    for (const auto& [clock, span] : spans_) {
      precedes({first, own.first}, {clock, span.second});
      precedes({clock, span.first}, {first, own.second});
    }
  }

 private:
  std::map<size_t, std::pair<int64_t, int64_t>> spans_;
  int64_t ranks_ = 0;
};

void testify_barriers(const Report& report, std::span<const size_t> clock_of, const Precedes& precedes) {
  const std::set<int64_t> left_out = intercommunicators(report);
  const Jobs jobs(report);
  std::map<std::tuple<int64_t, int64_t, int64_t>, Barrier> open;
  for (const FrameInfo* info : frames_by_start(report, {&Collectives::kTable})) {
    const auto frame = report.read(*info);
    for (size_t index = 0; frame && index < frame->rows; ++index) {
      const Collectives::Row row = frame->row<Collectives>(index);
      if (!is_barrier(row) || row.sequence == kNull || left_out.contains(row.communicator)) continue;
      const auto entry = open.try_emplace({jobs.of(row.process), row.communicator, row.sequence}).first;
      if (entry->second.add(clock_of[info->file], row.start_ns, row.end_ns) < row.group_size) continue;
      entry->second.testify(precedes);
      open.erase(entry);
    }
  }
  for (const auto& [key, barrier] : open) barrier.testify(precedes);
}

}  // namespace

AlignedClocks align_clocks(const Report& report) {
  std::map<std::pair<int64_t, int64_t>, size_t> numbers;  // by job and clock
  std::map<int64_t, int> clocks_of_job;
  std::vector<size_t> clock_of;
  std::vector<const RunFile*> first_files;
  std::vector<int64_t> starts;
  std::vector<int64_t> ends;
  for (const RunFile& file : report.files()) {
    const auto [entry, is_new] = numbers.try_emplace({file.job, file.clock}, numbers.size());
    const size_t clock = clock_of.emplace_back(entry->second);
    if (is_new) {
      clocks_of_job[file.job] += file.clock == kNull ? 0 : 1;
      first_files.push_back(&file);
      starts.push_back(file.time_offset);
      ends.push_back(file.time_offset);
    }
    starts[clock] = std::min(starts[clock], file.time_offset);
    ends[clock] = std::max(ends[clock], file.to_run(Type::kTime, file.end_ns));
  }
  const bool spans_hosts = std::ranges::any_of(clocks_of_job, [](const auto& entry) { return entry.second > 1; });
  if (!spans_hosts || report.frames(MpiRanks::kTable).empty()) return {};

  const std::vector<FittedClock> fitted = fit_clocks(starts, ends, [&](const Precedes& precedes) {
    for_each_message(report, [&](const Envelope&, const MessageSide& send, const MessageSide& receive) {
      if (send.start_ns == kNull || receive.start_ns == kNull) return;
      precedes({clock_of[send.file], send.start_ns}, {clock_of[receive.file], receive.end_ns});
    });
    testify_barriers(report, clock_of, precedes);
  });

  AlignedClocks aligned;
  std::vector<std::shared_ptr<const ClockCorrection>> corrections;
  FrameBuilder builder(ClockCorrections::kTable);
  for (size_t clock = 0; clock < fitted.size(); ++clock) {
    const FittedClock& fit = fitted[clock];
    const RunFile& file = *first_files[clock];
    corrections.push_back(std::make_shared<const ClockCorrection>(fit.correction));
    if (file.clock == kNull || clocks_of_job[file.job] < 2) continue;
    const ClockCorrections::Row row{file.job,
                                    file.clock,
                                    file.host,
                                    fit.offset_ns,
                                    from_real(fit.correction.drift * 1e6),
                                    fit.error_ns.value_or(kNull)};
    builder.add(&row);
    if (builder.full()) aligned.frames.push_back(frame_in_memory(builder));
  }
  if (builder.rows() > 0) aligned.frames.push_back(frame_in_memory(builder));
  for (const size_t clock : clock_of) aligned.by_file.push_back(corrections[clock]);
  return aligned;
}

}  // namespace warpglass::report
