// The parts of the Nsight Systems front.
#pragma once

#include "cli/fronts/events.h"
#include "cli/fronts/files.h"
#include "cli/fronts/flags.h"

namespace warpglass::fronts::nsys {

extern const Tool kProfile;
extern const Tool kStats;
extern const Tool kExport;

// ---- reports.cpp

enum class Kind : uint8_t {
  kText,
  kCount,
  kMean,  // of counts, or a percentage
  kTime,  // the heading gets the unit
  kMeanTime,
  kMegabytes,  // from bytes, or from bytes a second
};

struct Heading {
  std::string text;
  Kind kind;
};

struct StatsTable {
  std::vector<Heading> columns;
  Rows rows;
};

// A report of `nsys stats`, as in "cuda_gpu_kern_sum:base".
class StatsReport {
 public:
  struct Definition;
  // Throws Error.
  explicit StatsReport(const std::string& asked);

  // As it was asked for, but fit for a file's name.
  const std::string& name() const { return name_; }
  std::string_view title() const;
  // What the file lacks if there are no rows.
  std::string_view subject() const;
  StatsTable read(const report::Report& report) const;

 private:
  const Definition* definition_;
  std::string name_;
  bool is_old_;
  std::string argument_;
};

Words default_reports();
void list_reports(Log& log);

// ---- range_kernels.cpp

// "domain:name", and "PushPop" or "StartEnd".
std::string range_name(std::string_view domain, std::string_view name);
std::string_view style_name(std::string_view style);
analysis::ResultTable kernels_in_ranges(const report::Report& report);

// ---- tables.cpp

struct Style {
  // As in "csv" or "tsv:nohdr". Throws Error.
  Style(const std::string& asked, std::string_view time_unit);

  std::string_view ending() const;
  bool is_for_people() const { return format == "column" || format == "table"; }

  std::string format;
  bool has_head = true;
  std::string_view unit = "ns";
  int unit_digits = 0;  // it is ten to this power of nanoseconds
};

// Returns false, having printed nothing, if there are no rows. `title` comes first otherwise, unless it is empty.
bool print_table(Log& log, const Style& style, const StatsTable& table, const std::string& title);

// ---- stats.cpp

int run_stats(const Words& words);
int run_export(const Words& words);
// The default reports, on standard output.
void print_default_reports(const report::Report& report, const std::string& path);
void export_sqlite(const report::Report& report, const std::string& path, bool force);

// ---- profile.cpp

int run_profile(const Words& words);

}  // namespace warpglass::fronts::nsys
