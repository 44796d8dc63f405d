#pragma once

#include <optional>
#include <set>
#include <string>

#include "record/cpu/cpu_log.h"
#include "record/drain/call_log.h"
#include "record/drain/gpu_work.h"
#include "record/drain/memory_ledger.h"
#include "record/drain/nvtx_names.h"
#include "record/drain/range_tracker.h"
#include "record/drain/region_sites.h"
#include "record/drain/spool_reader.h"
#include "record/drain/sync_log.h"
#include "record/mpi/mpi_log.h"
#include "record/source/source_log.h"

namespace warpglass::record {

// What a process has said of itself.
struct ProcessFacts {
  std::string command;
  std::optional<spool::Started> started;
  std::optional<spool::CudaStarted> cuda;
  int64_t first_event = kNever;
  spool::Watermark watermark{0, false};
  bool silent_openmp_runtime = false;
  std::array<bool, spool::kParadigms> paradigms{};  // of which it has regions
  int version = 0;                                  // rises when any of the first three changes

  bool traces_cuda() const { return cuda && cuda->cupti_version != 0; }
};

// Turns one process's events, in order, into rows, by handing each to the part that follows its kind.
class EventSorter {
 public:
  EventSorter(RunContext& run, int64_t process) : context_(run, process) {}
  EventSorter(const EventSorter&) = delete;
  EventSorter& operator=(const EventSorter&) = delete;

  // Returns the time of the last.
  int64_t handle(EventRun& run);
  void end_batch();

  // Write all that is still held for a window that is over, or for a report that is being finished.
  void settle(const Window& window);
  void finish(Recording& recording, int64_t time);
  // No event will follow.
  void close(int64_t time);

  ProcessContext& context() { return context_; }
  const ProcessFacts& facts() const { return facts_; }
  const MeasurementLog& measurements() const { return measurements_; }
  int64_t last_launch() const { return calls_.last_launch(); }
  bool saw_gpu_work() const { return work_.saw_work(); }
  bool saw_operators() const { return cpu_.saw_operators(); }

 private:
  void handle(const SpoolEvent& event);
  void on(const spool::Started& started, const SpoolEvent& event);
  void on(const spool::CudaStarted& started, const SpoolEvent& event);
  void on(const spool::Name& name, const SpoolEvent& event);
  void on(const spool::WindowEdge& edge, const SpoolEvent& event);
  void on(const spool::Watermark& watermark, const SpoolEvent& event);
  void on(const spool::Delay& delay, const SpoolEvent& event);
  void on(const spool::Migration& migration, const SpoolEvent& event);
  void on(const spool::PageFault& fault, const SpoolEvent& event);
  void on(const spool::Push& push, const SpoolEvent& event);
  void on(const spool::Detail& detail, const SpoolEvent& event);
  template <class Event>
  void on(const Event& body, const SpoolEvent& event);
  template <class Event>
  void decode(const SpoolEvent& event);

  bool has_room_for_name(size_t& count);
  void name_thread(int64_t thread, std::string_view name, bool through_nvtx);
  void close_own_window(int64_t time);

  ProcessContext context_;
  ProcessFacts facts_;
  NvtxNames names_{context_};
  RegionSites sites_{context_};
  RangeTracker ranges_{context_};
  CpuLog cpu_{context_, ranges_};
  MpiLog mpi_{context_, ranges_};
  CallLog calls_{context_};
  SyncLog syncs_{context_};
  MeasurementLog measurements_{context_};
  GpuWorkLog work_{context_, calls_, measurements_};
  MemoryLedger memory_{context_};
  SourceLog source_{context_};
  std::set<int64_t> threads_named_by_nvtx_;
  size_t nvtx_names_ = 0;
  size_t system_names_ = 0;
};

}  // namespace warpglass::record
