#include "cli/render/kernel_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/units.h"
#include "base/words.h"
#include "cli/render/cell_text.h"
#include "cli/render/reading_text.h"
#include "cli/render/section_text.h"

namespace warpglass::cli {
namespace {

using analysis::KernelView;
using analysis::LaunchClass;
using analysis::OccupancyCurve;

constexpr size_t kLongestName = 400;

std::string sides(int64_t x, int64_t y, int64_t z) {
  return z > 1 ? fmt::format("{}×{}×{}", x, y, z) : y > 1 ? fmt::format("{}×{}", x, y) : std::to_string(x);
}

std::string launches_text(analysis::Subject subject) {
  const LaunchClass& group = *subject.group;
  const report::Kernels::Row& shape = group.shape;
  std::string text =
      group.launch ? fmt::format("Launch {}", *group.launch) : counted(group.launches, "launch", "launches");
  if (group.is_graph) text += " of the whole graph";
  if (shape.grid_x != report::kNull && shape.block_x != report::kNull) {
    text += fmt::format(", grid {}, block {}", sides(shape.grid_x, shape.grid_y, shape.grid_z),
                        sides(shape.block_x, shape.block_y, shape.block_z));
  }
  const auto device = subject.run->devices.find(shape.device);
  if (device != subject.run->devices.end() && !device->second.name.empty())
    text += fmt::format(", on {}", device->second.name);
  if (group.time_ns) text += (group.time_is_estimated ? ": ~" : ": ") + format_duration(*group.time_ns);
  if (group.time_ns && group.launches > 1) {
    text +=
        fmt::format(" in all, {} on average", format_duration(*group.time_ns / static_cast<double>(group.launches)));
  }
  if (const std::optional<double> share = subject.run->share_of(group))
    text += fmt::format(", {} of GPU time", quantity_text(*share, "share"));
  return text + ".";
}

std::string conditions_text(const analysis::Conditions& conditions) {
  std::string text;
  if (conditions.most_passes > 0) text += ", in " + counted(conditions.most_passes, "pass", "passes");
  if (conditions.methods.contains("replay")) text += ", by replay";
  if (conditions.methods.contains("spread")) text += ", spread over successive launches";
  if (!conditions.caches.empty()) {
    text +=
        fmt::format(", with {} caches", listed(std::vector(conditions.caches.begin(), conditions.caches.end()), "and"));
  }
  return text;
}

std::string coverage_text(const LaunchClass& group) {
  const int64_t most = group.most_measured();
  const int64_t least = group.least_measured();
  std::string text = "Measured";
  if (group.launches > 1)
    text += fmt::format(" on {} of {} launches", format_count(most), format_count(group.launches));
  if (least < most) text += fmt::format(" (some counters on {})", format_count(least));
  const std::string conditions = conditions_text(group.conditions);
  text += (group.launches > 1 || conditions.empty() ? conditions : conditions.substr(1)) + ".";
  if (group.launches > 1) text += " Figures are for a mean launch.";
  if (least < group.launches) {
    text += least == 1 ? " ~ marks an estimate; one launch gives no error bar."
                       : " ~ marks an estimate, with its 95% error bar if that reaches 1%.";
  }
  return text;
}

void write_header(const KernelView& view, Page& page) {
  const LaunchClass& group = *view.subject.group;
  page.heading(cut_middle(cell_text(group.name, analysis::Unit::kPlain), kLongestName));
  page.sentence(launches_text(view.subject));
  if (!group.metrics.empty()) {
    page.sentence(coverage_text(group));
  } else if (view.subject.run->has_counters) {
    page.sentence("Not measured: what follows needs no counters.");
  }
  if (view.baseline) {
    page.sentence(fmt::format("Baseline: {}. {}",
                              cut_middle(cell_text(view.baseline->group->name, analysis::Unit::kPlain), kLongestName),
                              launches_text(*view.baseline)));
  }
  for (const report::Warning& caveat : view.caveats) page.sentence("Warning: " + caveat.message);
  if (view.verdict.word.empty()) return;
  page.blank_line();
  page.heading(fmt::format("Verdict: {}: {}", view.verdict.word, view.verdict.explanation));
}

// The usual block sizes; of the other curves, the steps around the launch's own.
std::vector<OccupancyCurve::Point> points_to_show(const OccupancyCurve& curve) {
  constexpr ptrdiff_t kEachSide = 4;
  static const std::set<int64_t> kUsualSizes = {32, 64, 128, 256, 384, 512, 768, 1024};
  std::vector<OccupancyCurve::Point> points = curve.points;
  if (curve.varied == "block_threads") {
    std::erase_if(points, [](const auto& point) { return !point.current && !kUsualSizes.contains(point.value); });
    return points;
  }
  const ptrdiff_t first = std::max<ptrdiff_t>(
      0, std::ranges::find(points, true, &OccupancyCurve::Point::current) - points.begin() - kEachSide);
  return {points.begin() + first, points.begin() + std::min(std::ssize(points), first + 2 * kEachSide)};
}

void write_occupancy_curves(const KernelView& view, Page& page) {
  static const std::map<std::string_view, std::string> kLabels = {
      {"block_threads", "Threads a block"}, {"registers", "Registers, up to"}, {"shared_bytes", "Shared bytes, up to"}};
  if (view.occupancy_curves.empty()) return;
  std::vector<Page::Row> rows;
  for (const OccupancyCurve& curve : view.occupancy_curves) {
    Page::Row values{kLabels.at(curve.varied)};
    Page::Row shares{"  occupancy"};
    for (const auto& [value, occupancy, current] : points_to_show(curve)) {
      values.values.push_back(current ? "[" + format_count(value) + "]" : format_count(value));
      shares.values.push_back(fmt::format("{:.0f}%", 100 * occupancy));
    }
    rows.insert(rows.end(), {values, shares});
  }
  std::string limiter = view.occupancy_limiter;
  std::ranges::replace(limiter, '_', ' ');
  std::ranges::replace(limiter, '+', ',');
  page.blank_line();
  page.rows(nullptr, rows);
  page.note(fmt::format("Theoretical occupancy if one thing changed; this launch is in brackets. It is limited by {}.",
                        listed(split_lists({&limiter, 1}), "and")));
}

void write_missing_sections(const KernelView& view, Page& page) {
  std::map<std::pair<metrics::Set, std::string>, std::vector<std::string>> names;
  for (const analysis::SectionView& shown : view.sections) {
    const metrics::Section& section = *shown.section;
    if (shown.collected || section.set == metrics::Set::kBasic) continue;
    names[{section.set, analysis::option_that_collects(section)}].push_back(section.name);
  }
  if (!names.empty()) page.blank_line();
  for (const auto& [option, sections] : names) {
    page.sentence(fmt::format("Not collected: {}. Run `warpglass record {} -- PROGRAM`.", listed(sections, "and"),
                              option.second));
  }
}

}  // namespace

void write_kernel(const KernelView& view, bool sections_were_named, Page& page) {
  write_header(view, page);
  for (const analysis::SectionView& section : view.sections) {
    if (!section.collected && !sections_were_named) continue;
    page.blank_line();
    page.heading(section.section->title);
    write_section(section, view.baseline.has_value(), page);
    if (section.section->name == "occupancy") write_occupancy_curves(view, page);
  }
  if (!view.metrics.empty()) {
    page.blank_line();
    page.heading("Metrics");
    write_metrics(view.metrics, view.baseline.has_value(), page);
  }
  if (!sections_were_named) write_missing_sections(view, page);
}

}  // namespace warpglass::cli
