#pragma once

#include <memory>
#include <optional>

#include "record/drain/event_sorter.h"
#include "record/drain/spool_reader.h"

namespace warpglass::record {

// One row of `processes`: a process from its first event until it ends or runs another program.
class WatchedProcess {
 public:
  // The program itself is watched even if it never attaches; `command` describes it until it does.
  WatchedProcess(RunContext& run, int64_t number, int32_t pid, std::string command);

  int32_t pid() const { return pid_; }
  int64_t number() const { return number_; }
  bool attached() const { return spool_ != nullptr; }
  void attach(std::unique_ptr<SpoolReader> spool);
  bool is_in_job() const { return launcher_job_ != 0; }
  bool uses_mpi() const { return events_.facts().paradigms[static_cast<size_t>(spool::Paradigm::kMpi)]; }
  EventSorter& events() { return events_; }

  // Reads a fair share of its events. Returns whether it has caught up.
  bool drain();

  void order(bool open);
  bool has_obeyed() const;

  // Everything that it launched or annotated before this time has been read.
  int64_t complete() const;

  struct End {
    enum How { kEnded, kExec, kStillRunning } how = kEnded;
    std::optional<spool::Usage> usage;  // where `wait` gave this process's own
    bool killed = false;                // known to have crashed or been killed outright
  };
  // Samples its resource usage, and says whether it has ended.
  End::How check();
  // Reads the rest of its events and writes its last row.
  void close(const End& end, int64_t time);

  // Brings its row up to date, as a running process.
  void describe();

 private:
  bool read(int64_t cut, size_t limit);
  void describe(report::Processes::Row row, const std::optional<spool::Usage>& final_usage);

  const int64_t number_;
  const int32_t pid_;
  const std::string command_;
  std::unique_ptr<SpoolReader> spool_;
  EventSorter events_;
  int64_t launcher_job_ = 0;
  int described_version_ = 0;
  int64_t read_until_ = 0;
  size_t turn_scale_ = 1;
  uint32_t order_ = spool::kNoOrder;
  uint64_t losses_counted_ = 0;
  std::optional<int64_t> start_ticks_;
  int64_t stack_ = 0;  // of the program that attached
  std::optional<spool::Usage> sampled_usage_;
};

}  // namespace warpglass::record
