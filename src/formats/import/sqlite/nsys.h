// Nsight Systems' SQLite export. Times count from the start of the capture.
#pragma once

#include <map>

#include "formats/conventions/nsys.h"
#include "formats/import/sqlite/cupti_records.h"

namespace warpglass::importer {

using conventions::nsys::pid_in;
using conventions::nsys::thread_in;

class NsysFile {
 public:
  NsysFile(Database& opened, RunBuilder& builder);

  int64_t process(int64_t global_id);

  // The GPU in `column`, which numbers them as the record's process does.
  int64_t device(const Record& record, std::string_view column = "deviceId");

  // Adds the names of the processes and threads that had events.
  void finish();

  Database& database;
  RunBuilder& run;
  Strings strings;
  std::map<int64_t, std::string> thread_names;  // from NVTX, by globalTid

 private:
  void describe_gpu(const Record& gpu);

  std::map<std::pair<int64_t, int64_t>, int64_t> gpus_;  // by pid, which is kNull for any, and CUDA's number
  std::set<int64_t> pids_;
};

void add_nsys_gpu_events(NsysFile& file);
void add_nsys_host_events(NsysFile& file);

}  // namespace warpglass::importer
