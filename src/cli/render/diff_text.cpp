#include "cli/render/diff_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/units.h"
#include "base/words.h"
#include "cli/render/cell_text.h"
#include "cli/render/page.h"
#include "cli/render/reading_text.h"
#include "cli/render/short_names.h"

namespace warpglass::cli {
namespace {

using namespace analysis::compare;
using Row = Page::Row;

constexpr size_t kNameWidth = 36;

std::string signed_text(double number, std::string_view unit) {
  return (number > 0 ? "+" : number < 0 ? "-" : "") + quantity_text(std::abs(number), unit);
}

std::string percent_text(const Change& change) {
  const double ratio = change.after / change.before;
  if (!std::isfinite(ratio) || ratio <= 0) return "";
  return ratio >= 2 ? "×" + quantity_text(ratio, "") : fmt::format("{:+.1f}%", 100 * (ratio - 1));
}

std::string noise_text(const Change& change, std::string_view unit) {
  if (!std::isfinite(change.noise)) return "unknown";
  std::string text = quantity_text(change.noise, unit);
  if (text.ends_with('%')) text.replace(text.size() - 1, 1, " pt");
  return (change.assumed ? "~±" : "±") + text;
}

std::string verdict_text(const Change& change, std::string_view unit) {
  return std::string(change.is_significant() ? change.verdict(unit == "ns") : "");
}

Row row_of(std::string label, const Change& change, std::string_view unit = "ns") {
  if (std::isnan(change.difference())) {
    const auto text = [&](double number) { return std::isnan(number) ? "untimed" : quantity_text(number, unit); };
    return {std::move(label), {text(change.before), text(change.after), "", "", "", verdict_text(change, unit)}};
  }
  return {
      std::move(label),
      {quantity_text(change.before, unit), quantity_text(change.after, unit), signed_text(change.difference(), unit),
       percent_text(change), noise_text(change, unit), verdict_text(change, unit)}};
}

void write_rows(std::string_view heading, const std::vector<Row>& rows, Page& page) {
  const Row headings{"", {"Baseline", "New", "Change", "", "Noise"}};
  page.blank_line();
  page.heading(heading);
  page.rows(&headings, rows);
}

std::string runs_text(std::span<const std::string> labels) {
  return labels.size() == 1
             ? labels[0]
             : fmt::format("the mean of {} runs, {} to {}", labels.size(), labels.front(), labels.back());
}

std::string short_name(const std::string& name, Kind kind = kKernels) {
  const std::string safe = printable(name);
  return ShortNames(std::span(&safe, 1), 2 * kNameWidth, kind == kKernels).shorten(safe);
}

std::string headline(const Diff& diff, const DiffLayout& layout) {
  if (diff.significant_changes() == 0) return "No significant difference.";
  const auto clause = [&](Part part, std::string_view subject) {
    const Change& change = diff.parts[part];
    const std::string percent = percent_text(change);
    return fmt::format("{} {} {}{}.", subject, format_duration(std::abs(change.difference())),
                       change.difference() > 0 ? "longer" : "shorter", percent.empty() ? "" : " (" + percent + ")");
  };
  if (diff.parts[kWall].is_significant() && !layout.is_of_a_range) return clause(kWall, "The wall time is");
  if (diff.parts[kSpan].is_significant()) return clause(kSpan, "From the first GPU work to the last, the run is");
  if (diff.parts[kBusy].is_significant()) return clause(kBusy, "The GPU's busy time is");
  if (diff.parts[kWall].direction == Direction::kUnknown) return "Parts of the run have changed.";
  return "The wall time is the same within its noise, but parts of the run have changed.";
}

void write_wall(const Diff& diff, const DiffLayout& layout, Page& page) {
  if (diff.parts[kWall].direction == Direction::kUnknown)
    return page.note("The wall time is not compared: a run has no timeline of GPU work.");
  std::vector<Row> totals;
  std::vector<Row> causes;
  for (size_t part = 0; part < kParts.size(); ++part) {
    const Change& change = diff.parts[part];
    if ((change.before == 0 && change.after == 0) || (part == kWall && layout.is_of_a_range)) continue;
    const bool holds_other_work = part == kGaps && layout.is_of_a_range;
    (part < kStartup ? totals : causes)
        .push_back(row_of(std::string(holds_other_work ? "GPU idle, or on other work" : kParts[part].title), change));
  }
  if (diff.peak_memory) totals.push_back(row_of("Peak device memory", *diff.peak_memory, "byte"));
  if (!totals.empty()) write_rows("Overview", totals, page);
  if (diff.most_gpus == 0) return;
  write_rows(layout.is_of_a_range ? "Causes, which add up to the time from first to last GPU work"
                                  : "Causes, which add up to the wall time",
             causes, page);
  if (diff.most_gpus > 1) page.note("These times, and the GPU's busy time, are means over the GPUs.");
}

std::string remark_on(const ItemRow& row, Kind kind) {
  const auto& [before, after] = row.matched;
  std::vector<std::string> remarks;
  if (before.name != after.name) remarks.push_back("was " + short_name(before.name, kind));
  if (std::string shape = row.shape_change(); !shape.empty()) remarks.push_back(std::move(shape));
  const auto add_if_differs = [&](std::string_view what, double Tally::* field, std::string_view unit) {
    const std::string old_text = quantity_text(before.mean_of(field), unit);
    const std::string new_text = quantity_text(after.mean_of(field), unit);
    if (old_text != new_text) remarks.push_back(fmt::format("{}{} → {}", what, old_text, new_text));
    return old_text != new_text;
  };
  if (add_if_differs("count ", &Tally::count, "") && row.mean) {
    remarks.push_back(row.mean->is_significant()
                          ? fmt::format("each is {} ({})", row.mean->verdict(true), percent_text(*row.mean))
                          : "each within noise");
  }
  if (row.mean) add_if_differs("", &Tally::bytes, "byte");
  std::string text;
  for (const std::string& remark : remarks) text += (text.empty() ? "" : "; ") + remark;
  return text;
}

// Returns how many are not shown because they have not changed.
size_t write_items(Kind kind, std::span<const ItemRow> items, const DiffLayout& layout, Page& page) {
  std::vector<const ItemRow*> shown;
  for (const ItemRow& item : items) {
    const bool is_renamed = item.matched.before.name != item.matched.after.name;
    if (layout.all || item.is_significant() || item.total.direction == Direction::kUnknown || is_renamed ||
        !item.shape_change().empty())
      shown.push_back(&item);
  }
  const size_t unchanged = items.size() - shown.size();
  const size_t more = shown.size() - std::min(shown.size(), layout.top);
  shown.resize(shown.size() - more);
  if (shown.empty()) return unchanged;

  std::vector<std::string> names;
  for (const ItemRow* item : shown) names.push_back(printable(item->matched.after.name));
  ShortNames short_names(names, kNameWidth, kind == kKernels);
  std::vector<Row> rows;
  for (size_t i = 0; i < shown.size(); ++i) {
    rows.push_back(row_of(short_names.shorten(names[i]), shown[i]->total));
    rows.back().remark = remark_on(*shown[i], kind);
  }
  write_rows(kKinds[kind].title, rows, page);
  if (more > 0) page.note(fmt::format("... and {} more", format_count(static_cast<int64_t>(more))));
  return unchanged;
}

std::string with_error(const analysis::Reading& reading, std::string_view unit) {
  const std::string error = error_text(reading, unit);
  return reading_text(reading, unit) + (error.empty() ? "" : " " + error);
}

// Returns how many are not shown because they have not changed.
size_t write_counters(std::span<const CounterRow> counters, const DiffLayout& layout, Page& page) {
  std::vector<std::pair<std::string, std::vector<Row>>> kernels;
  size_t unchanged = 0;
  for (const CounterRow& counter : counters) {
    if (!layout.all && !counter.change.is_significant()) {
      unchanged += counter.change.direction == Direction::kSame ? 1 : 0;
      continue;
    }
    if (kernels.empty() || kernels.back().first != counter.kernel) kernels.push_back({counter.kernel, {}});
    kernels.back().second.push_back(
        {counter.label,
         {with_error(counter.before, counter.unit), with_error(counter.after, counter.unit),
          change_text(counter.after, counter.before, counter.unit), "", noise_text(counter.change, counter.unit),
          verdict_text(counter.change, counter.unit)}});
  }
  for (const auto& [kernel, rows] : std::span(kernels).first(std::min(kernels.size(), layout.top)))
    write_rows("Counters for a launch of " + short_name(kernel), rows, page);
  if (kernels.size() > layout.top)
    page.note(fmt::format("... and those of {} more kernels", kernels.size() - layout.top));
  return unchanged;
}

}  // namespace

void write_diff(const Diff& diff, const DiffLayout& layout, Output& output) {
  Page page(output);
  page.sentence("Baseline: " + runs_text(diff.runs_before));
  page.sentence("New: " + runs_text(diff.runs_after));
  page.blank_line();
  page.heading(headline(diff, layout));
  write_wall(diff, layout, page);

  std::vector<std::string> unchanged;
  const auto count = [&](size_t number, std::string_view table) {
    if (number > 0) unchanged.push_back(fmt::format("{} ({})", table, format_count(static_cast<int64_t>(number))));
  };
  for (size_t kind = 0; kind < kKinds.size(); ++kind)
    count(write_items(Kind(kind), diff.items[kind], layout, page), kKinds[kind].table);
  count(write_counters(diff.counters, layout, page), "counters");

  std::vector<std::string> notes;
  if (!unchanged.empty())
    notes.push_back(fmt::format("Within their noise, and shown by --all: {}.", listed(unchanged, "and")));
  if (const auto unknown = std::ranges::count_if(
          diff.counters, [](const CounterRow& row) { return row.change.direction == Direction::kUnknown; }))
    notes.push_back(fmt::format(
        "{} counters come from one launch, so their noise is unknown; more runs would measure it.", unknown));
  if (diff.runs_before.size() + diff.runs_after.size() < kRunsThatMeasureNoise)
    notes.emplace_back(
        "~± marks noise that is assumed, not measured. Four runs a side measure all of it, and show smaller changes.");
  if (!notes.empty()) page.blank_line();
  for (const std::string& note : notes) page.sentence(note);
}

}  // namespace warpglass::cli
