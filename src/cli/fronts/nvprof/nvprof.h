// The parts of the nvprof front.
#pragma once

#include "cli/fronts/events.h"
#include "cli/fronts/files.h"
#include "cli/fronts/flags.h"

namespace warpglass::fronts {
class MeasuredRun;
}

namespace warpglass::fronts::nvprof {

extern const Tool kTool;

struct Style {
  bool csv = false;
  std::string time_unit = "auto";  // or "col", or a unit
  bool mangled = false;
  std::string api = "all";  // or "runtime", "driver" or "none"
};

// Where one process's results go.
struct Page {
  Log& log;
  const Style& style;
  const report::Report& report;
  int64_t pid;
  analysis::Filter filter;

  // "==1234== "
  std::string tag() const { return pid == report::kNull ? "======== " : fmt::format("=={}== ", pid); }
};

// ---- table.cpp

enum class Kind : uint8_t { kText, kCount, kPercent, kTime, kBytes, kBytesASecond };

struct Heading {
  std::string_view text;
  Kind kind;
  size_t width;  // in text; 0 for a last column that is not padded
};

// Returns false, having printed nothing, if there are no rows.
bool print_table(const Page& page, const std::vector<Heading>& columns, const Rows& rows);
// With the unit that suits it, such as "4.2500MB". CSV has more digits.
std::string scaled(double value, Kind kind, bool csv);

// ---- timeline.cpp

void print_summary(const Page& page, bool gpu, bool api);
void print_ranges(const Page& page);
void print_unified_memory(const Page& page);
void print_trace(const Page& page, bool gpu, bool api);

// ---- counters.cpp

// The metric that stands for one of nvprof's events. Throws Error.
std::string metric_of_event(const std::string& event);
void print_metrics(const Page& page, const MeasuredRun& run, const Words& metrics);
void print_events(const Page& page, const MeasuredRun& run, const Words& events);
void print_measured_launches(const Page& page, const MeasuredRun& run, const Words& events, const Words& metrics);
void list_metrics(Log& log, std::optional<int64_t> device);
void list_events(Log& log);
Words all_events();

}  // namespace warpglass::fronts::nvprof
