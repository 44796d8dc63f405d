// The files of a run: their order, and how their times and numbers become the run's.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "report/report_file.h"
#include "report/warnings.h"

namespace warpglass::report {

struct ClockCorrection;

struct RunFile {
  std::string path;
  FileContents contents;

  // From its row of `recordings`, in the file's own time.
  std::string recording;
  std::string run;  // its path if it names none
  int64_t origin_unix_ns = kNull;
  int64_t start_ns = kNull;
  int64_t end_ns = kNull;  // if it states none, the time of its last event

  // From its row of `job_parts`, if it has one.
  int64_t job = kNull;
  int64_t rank = kNull;
  std::string host;
  int64_t clock = kNull;
  int64_t clock_origin_ns = kNull;

  // From the file's numbering to the run's.
  int64_t time_offset = 0;
  std::shared_ptr<const ClockCorrection> correction;  // after that offset, if its job spans hosts
  int64_t process_offset = 0;
  int64_t id_offset = 0;
  std::map<int64_t, int64_t> devices;

  int64_t to_run(Type type, int64_t value) const;
};

// Each path is a report or a folder of reports. Whatever their order, the `record` commands come in the order in which
// they started, those of one job by rank, and the files of each in the order in which they ended. Frames of unknown
// tables are left out.
std::vector<RunFile> open_run_files(std::span<const std::string> paths);

// If one `record` command started only after those before it had ended.
std::optional<Warning> separate_runs_warning(std::span<const RunFile> files);

}  // namespace warpglass::report
