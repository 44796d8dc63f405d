// The parts of the Nsight Compute front.
#pragma once

#include "cli/fronts/files.h"
#include "cli/fronts/flags.h"

namespace warpglass::report {
class Report;
}

namespace warpglass::fronts {
class MeasuredRun;
struct Launch;
}  // namespace warpglass::fronts

namespace warpglass::fronts::ncu {

extern const Tool kTool;

// ---- sections.cpp

struct Figure {
  std::string label;
  std::string metric;
  std::string unit;  // unscaled, as Nsight Compute spells it
};

struct Section {
  std::string_view id;
  std::string_view title;
  std::string_view least_set;  // empty if it is in none
  std::string_view ours;       // the section of `warpglass kernel` that is measured with it, or empty
  std::string_view labels;     // parted by ';'
  std::string_view body;       // further metrics, parted by spaces; "a{x,y}b" stands for axb and ayb

  std::vector<Figure> figures(bool head, bool with_body) const;
};
using Sections = std::vector<const Section*>;

constexpr std::string_view kSourceSection = "SourceCounters";

Sections all_sections();
// By identifier, or as a regular expression. Throws Error if a pattern matches none; warns of those that Warpglass
// lacks.
Sections sections_matching(const Words& patterns);
Sections sections_in_set(const std::string& set);
std::string unit_for(const std::string& metric, std::string_view our_unit);

// ---- lists.cpp

void list_sections(Log& log, const Sections& chosen, bool csv);
void list_sets(Log& log, bool csv);
void list_chips(Log& log);
// Of each chip or GPU that the line names.
void query_metrics(CommandLine& line, Log& log);
// The metrics that --metrics stands for. Throws Error.
Words metrics_asked(CommandLine& line, const Words& known_names = {});

// A small table with a header, as text or as CSV.
void print_listing(Log& log, const std::vector<Words>& rows, const std::string& sides, bool csv,
                   std::string_view indent = "");

// ---- pages.cpp

struct View {
  std::string page = "details";
  std::string summary = "none";
  bool csv = false;
  bool scaled = true;
  bool always_decimals = false;
  bool heads = true;
  bool bodies = false;
  std::string metric_name = "label";
  std::string kernel_base = "demangled";
  std::string source = "sass";

  Sections sections;
  bool only_known = false;  // the sections were not asked for, so what they lack is left out
  Words metrics;
  bool marks_sample = false;  // in the table itself, since no line above it does
};

void print_page(Log& log, const report::Report& report, const MeasuredRun& run,
                const std::vector<const Launch*>& launches, const View& view);

// ---- source_page.cpp

// Of the kernels with these names.
void print_source_page(Log& log, const report::Report& report, const Words& kernels, const View& view);

}  // namespace warpglass::fronts::ncu
