// The tables that Nsight Compute and nvprof print.
#pragma once

#include "formats/import/run/measured_launches.h"
#include "formats/import/text/csv_table.h"

namespace warpglass::importer {

struct TextContext {
  Lines& lines;
  RunBuilder& run;
  MeasuredLaunches measured{run};
  bool is_sample = false;  // as Remarks::is_sample, but said in a table
};

// Each reads one table, from its header on, or returns false if the header is not of its kind.
bool read_ncu_csv(TextContext& text, const CsvHeader& header);
bool read_nvprof_trace(TextContext& text, const CsvHeader& header);
bool read_nvprof_metrics(TextContext& text, const CsvHeader& header);
bool read_nvprof_log(TextContext& text);

// Shared by nvprof's tables. `device` is as in "Tesla K20m (0)".
int64_t nvprof_process(RunBuilder& run, const Remarks& remarks);
int64_t nvprof_device(RunBuilder& run, std::string_view device);

}  // namespace warpglass::importer
