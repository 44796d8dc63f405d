// A diff as flat tables, for programs to read.
#include <cmath>

#include "analysis/compare/diff.h"
#include "analysis/total.h"

namespace warpglass::analysis::compare {
namespace {

using Cells = std::vector<Cell>;

Cell finite(double number) { return std::isfinite(number) ? Cell(number) : Cell(); }
Cell text_or_null(const std::string& text) { return text.empty() ? Cell() : Cell(text); }

// `names` are separated by spaces.
TableHead head_of(std::string_view table, const std::string& names) {
  TableHead head{std::string(table)};
  for (size_t begin = 0, end = 0; end != std::string::npos; begin = end + 1) {
    end = names.find(' ', begin);
    head.columns.push_back({names.substr(begin, end - begin)});
  }
  return head;
}

void append(const Change& change, bool is_time, Cells& cells) {
  cells.insert(cells.end(), {change.verdict(is_time), finite(change.before), finite(change.after),
                             finite(change.difference()), finite(change.difference() / std::abs(change.before)),
                             finite(change.noise), flag_cell(change.assumed)});
}

void write_runs(const Diff& diff, TableSink& sink) {
  ResultTable summary(head_of("summary", "significant_changes baseline_runs runs"));
  summary.add_row(
      {static_cast<int64_t>(diff.significant_changes()), std::ssize(diff.runs_before), std::ssize(diff.runs_after)});
  summary.send_to(sink);

  ResultTable runs(head_of("runs", "side run"));
  for (const std::string& label : diff.runs_before) runs.add_row({"baseline", label});
  for (const std::string& label : diff.runs_after) runs.add_row({"new", label});
  runs.send_to(sink);
}

void write_parts(const Diff& diff, TableSink& sink) {
  ResultTable overview(head_of("overview", "name unit verdict baseline value change change_share noise noise_assumed"));
  ResultTable causes(
      head_of("causes", "name verdict baseline_ns total_ns change_ns change_share noise_ns noise_assumed"));
  for (size_t part = 0; part < kParts.size(); ++part) {
    Cells cells = {kParts[part].name};
    if (part < kStartup) cells.emplace_back("ns");
    append(diff.parts[part], true, cells);
    (part < kStartup ? overview : causes).add_row(cells);
  }
  if (diff.peak_memory) {
    Cells cells = {"peak_memory", "byte"};
    append(*diff.peak_memory, false, cells);
    overview.add_row(cells);
  }
  overview.send_to(sink);
  causes.send_to(sink);
}

void write_items(Kind kind, std::span<const ItemRow> rows, TableSink& sink) {
  const bool has_bytes = kind == kCopies || kind == kMemsets;
  const TableHead head = head_of(
      kKinds[kind].table,
      std::string("name baseline_name verdict baseline_ns total_ns change_ns change_share noise_ns noise_assumed "
                  "baseline_count count mean_verdict baseline_mean_ns mean_ns mean_noise_ns shape_change") +
          (has_bytes ? " baseline_bytes bytes" : ""));
  sink.begin(head);
  for (const ItemRow& row : rows) {
    const auto& [before, after] = row.matched;
    const std::string shape = row.shape_change();
    Cells cells = {after.name, before.occurrences() > 0 ? Cell(before.name) : Cell()};
    append(row.total, true, cells);
    cells.insert(cells.end(), {before.mean_of(&Tally::count), after.mean_of(&Tally::count)});
    if (row.mean) {
      cells.insert(cells.end(), {row.mean->verdict(true), finite(row.mean->before), finite(row.mean->after),
                                 finite(row.mean->noise)});
    } else {
      cells.resize(cells.size() + 4);
    }
    cells.push_back(text_or_null(shape));
    if (has_bytes) cells.insert(cells.end(), {before.mean_of(&Tally::bytes), after.mean_of(&Tally::bytes)});
    sink.row(cells);
  }
  sink.end({});
}

void write_counters(std::span<const CounterRow> rows, TableSink& sink) {
  sink.begin(head_of("counters",
                     "name baseline_name section counter label unit verdict baseline value change "
                     "change_share noise noise_assumed baseline_status baseline_error status error"));
  for (const CounterRow& row : rows) {
    Cells cells = {row.kernel, row.baseline_kernel, text_or_null(row.section), row.name, row.label, row.unit};
    append(row.change, row.unit == "ns", cells);
    for (const Reading* reading : {&row.before, &row.after})
      cells.insert(cells.end(), {reading->status(), reading->error ? Cell(*reading->error) : Cell()});
    sink.row(cells);
  }
  sink.end({});
}

}  // namespace

void write_tables(const Diff& diff, size_t top, TableSink& sink) {
  write_runs(diff, sink);
  write_parts(diff, sink);
  for (size_t kind = 0; kind < kKinds.size(); ++kind) {
    const std::span rows(diff.items[kind]);
    write_items(Kind(kind), rows.first(std::min(top, rows.size())), sink);
  }
  write_counters(diff.counters, sink);
}

}  // namespace warpglass::analysis::compare
