#include "formats/import/importers.h"
#include "formats/import/run/carried_warning.h"
#include "formats/import/text/tables.h"

namespace warpglass::importer {
namespace {

bool read_table(TextContext& text) {
  const std::optional<CsvHeader> header = CsvHeader::parse(text.lines.text());
  if (!header) return read_nvprof_log(text);
  return read_ncu_csv(text, *header) || read_nvprof_trace(text, *header) || read_nvprof_metrics(text, *header);
}

// For a table that is known, and is not imported.
std::string_view advice_for(std::string_view line) {
  const auto has = [&](std::string_view part) { return line.find(part) != line.npos; };
  if (trimmed(line).starts_with("Section: ")) {
    return "it is Nsight Compute's output for people: run that again with --csv, or `ncu --import REPORT --csv`";
  }
  if (has("Start") && has("Duration") && has("Grid Size")) {
    return "it is nvprof's trace for people, which rounds its numbers: run that again with --csv";
  }
  if (has("Total Time (ns)") || has("Start (ns)")) {
    return "it is a report of `nsys stats`: give the .sqlite file that that command leaves beside the capture";
  }
  if (has("Address") && has("Source") && has("Warp Stall Sampling")) {
    return "it is Nsight Compute's source page: give its details or raw page";
  }
  // These are headers that no table's reader took.
  if (has("Process ID") && has("Process Name")) {
    return "its header lacks a column: Nsight Compute's CSV needs `Kernel Name`, and either `Metric Name` and "
           "`Metric Value` or a column for each metric";
  }
  if (has("Grid X") && has("Block X"))
    return "its header lacks a column: nvprof's trace needs `Start`, `Duration` and `Name`";
  if (has("Invocations") && has("Min") && has("Max")) {
    return "its header lacks a column: nvprof's metrics need `Kernel`, `Metric Name` and `Avg`";
  }
  return {};
}

// Text has only a warning's words, so these must tell whether data is missing.
bool tells_of_loss(std::string_view warning) {
  const auto has = [&](std::string_view part) { return warning.find(part) != warning.npos; };
  return has(" lost: ") || has("cut short") || has("records have invalid timestamps");
}

}  // namespace

bool import_text(ByteStream& stream, RunBuilder& run) {
  Lines lines(stream);
  TextContext text{lines, run};
  std::string_view advice;
  bool found = false;
  while (!lines.at_end()) {
    if (read_table(text)) {
      found = true;
      continue;
    }
    if (advice.empty()) advice = advice_for(lines.text());
    lines.advance();
  }

  const Remarks& remarks = lines.remarks();
  if (!found && !advice.empty()) throw NothingToImport("{}", advice);
  if (!found && !remarks.first.empty()) {
    throw NothingToImport("it has no header row, only messages from the profiler, such as: {}",
                          remarks.first_error.empty() ? remarks.first : remarks.first_error);
  }
  if (!found) return false;
  text.measured.finish();
  if (!remarks.first_error.empty()) {
    run.note("profiler_error",
             fmt::format("{} has an error from its profiler: {}", run.input().path, remarks.first_error));
  }
  for (const std::string& warning : lines.warnings())
    carry_warning(run, "profiler_warning", warning, tells_of_loss(warning));
  if (text.is_sample || remarks.is_sample) {
    run.note("sampled", run.input().path +
                            " is from a sample of launches: averages in it are estimates, and lists of launches are "
                            "not whole");
  }
  if (stream.was_cut()) run.note_cut_short();
  return true;
}

}  // namespace warpglass::importer
