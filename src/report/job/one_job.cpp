#include "report/job/one_job.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "base/error.h"
#include "report/frame_builder.h"
#include "report/keep_rows.h"
#include "report/rank_list.h"
#include "report/rank_tables.h"
#include "report/write_as_one.h"

namespace warpglass::report {
namespace {

using Write = std::function<void(const Frame&)>;

template <class Test>
Frame rows_where(const Frame& frame, Test test) {
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < frame.rows; ++row) {
    if (test(row)) rows.push_back(row);
  }
  return keep_rows(frame, rows);
}

class JobWriter {
 public:
  JobWriter(const Report& report, const Jobs& jobs, int64_t index, const Write& write)
      : report_(report), jobs_(jobs), index_(index), job_(jobs.all()[index]), write_(write) {}

  void run() {
    write_as_one(report_, [&](const Frame& frame) {
      if (frame.table->id != Messages::kTable.id && frame.table->id != Communicators::kTable.id) write(own_rows(frame));
    });
    for (const FrameInfo& info : report_.frames(Messages::kTable)) {
      if (!info.merged && !info.packed) write_joined_messages(info);
    }
    write_communicators();
  }

 private:
  void write(const Frame& frame) {
    if (frame.rows == 0) return;
    if (const size_t column = frame.table->find("communicator"); column != Table::kNoColumn)
      communicators_.insert(frame.values[column].begin(), frame.values[column].end());
    write_(frame);
  }

  Frame own_rows(const Frame& frame) const {
    const Table& table = *frame.table;
    if (table.id == Recordings::kTable.id || table.id == Windows::kTable.id) return clipped(frame);
    const size_t process = table.find("process");
    const size_t start = table.key_columns == 0 ? table.find("start_ns") : Table::kNoColumn;
    return rows_where(frame, [&](size_t row) {
      if (table.id == Notes::kTable.id && frame.row<Notes>(row).code == "separate_runs") return false;
      if (process != Table::kNoColumn && frame.column(process)[row] != kNull)
        return jobs_.of(frame.column(process)[row]) == index_;
      return start == Table::kNoColumn || was_running(job_, frame.column(start)[row]);
    });
  }

  static bool was_running(const Jobs::Job& job, int64_t time) { return job.start_ns <= time && time <= job.end_ns; }

  Frame clipped(const Frame& frame) const {
    const size_t start = frame.table->find("start_ns");
    const size_t end = frame.table->find("end_ns");
    Frame kept = rows_where(frame, [&](size_t row) {
      return frame.table->key_columns > 0 ||
             (frame.column(start)[row] <= job_.end_ns && frame.column(end)[row] >= job_.start_ns);
    });
    for (const size_t column : {start, end}) {
      for (int64_t& time : kept.values[column]) {
        if (time != kNull) time = std::min(std::max(time, job_.start_ns), job_.end_ns);
      }
    }
    return kept;
  }

  std::set<int64_t> jobs_in(const RunFile& file) const {
    int64_t end = std::numeric_limits<int64_t>::max();
    for (const RunFile& other : report_.files()) {
      if (other.process_offset > file.process_offset) end = std::min(end, other.process_offset);
    }
    std::set<int64_t> found;
    for (const Processes::Row& row : report_.rows<Processes>()) {
      if (row.process >= file.process_offset && row.process < end) found.insert(jobs_.of(row.process));
    }
    found.erase(kNull);
    return found;
  }

  // Those that were matched when a job's files were joined name no process, so their file and time must tell.
  void write_joined_messages(const FrameInfo& info) {
    const auto [entry, is_new] = jobs_by_file_.try_emplace(info.file);
    if (is_new) entry->second = jobs_in(report_.files()[info.file]);
    const std::set<int64_t>& jobs = entry->second;
    const auto frame = jobs.contains(index_) ? report_.read(info) : nullptr;
    if (!frame) return;
    write(rows_where(*frame, [&](size_t row) {
      if (jobs.size() == 1) return true;
      const int64_t time = std::max(frame->column(Messages::send_ns)[row], frame->column(Messages::receive_ns)[row]);
      if (!was_running(job_, time)) return false;
      if (std::ranges::count_if(jobs, [&](int64_t job) { return was_running(jobs_.all()[job], time); }) == 1)
        return true;
      throw Error(
          "job {} ran together with another, and their messages were mixed when {} was written; give the "
          "job's own report instead",
          index_ + 1, report_.files()[info.file].path);
    }));
  }

  // Every job's world has the number 0. The others' numbers depend on their members.
  void write_communicators() const {
    std::vector<int64_t> world(std::clamp<int64_t>(job_.world_size, 0, int64_t{1} << 24));
    std::iota(world.begin(), world.end(), 0);
    const std::string world_list = format_rank_list(world);
    FrameBuilder builder(Communicators::kTable);
    int64_t unused_id = 0;
    for (Communicators::Row row : report_.rows<Communicators>()) {
      if (row.communicator == 0) std::tie(row.size, row.ranks) = std::tie(job_.world_size, world_list);
      if (communicators_.contains(row.communicator)) builder.add(&row);
      if (builder.full()) write_(builder.take(unused_id));
    }
    if (builder.rows() > 0) write_(builder.take(unused_id));
  }

  const Report& report_;
  const Jobs& jobs_;
  const int64_t index_;
  const Jobs::Job& job_;
  const Write& write_;
  std::set<int64_t> communicators_;  // that it has used
  std::map<size_t, std::set<int64_t>> jobs_by_file_;
};

}  // namespace

void write_one_job(const Report& report, const Jobs& jobs, int64_t index, const Write& write) {
  JobWriter(report, jobs, index, write).run();
}

}  // namespace warpglass::report
