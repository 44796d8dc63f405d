// What ncu lists without running a program, and the names that --metrics stands for.
#include <algorithm>

#include "analysis/filter.h"
#include "base/error.h"
#include "base/words.h"
#include "cli/commands.h"
#include "cli/fronts/aligned.h"
#include "cli/fronts/events.h"
#include "cli/fronts/ncu/ncu.h"
#include "metrics/checked_name.h"
#include "metrics/chips.h"

namespace warpglass::fronts::ncu {
namespace {

using metrics::ChipMetrics;

const Words& listed_sets() {
  static const Words kSets = {"basic", "detailed", "full", "roofline"};
  return kSets;
}

// What a name without an ending stands for.
Words first_endings(std::string_view usual) {
  if (usual == ".sum") return {".avg", ".max", ".min", ".sum"};
  if (usual == ".pct" || usual == ".ratio") return {".max_rate", ".pct", ".ratio"};
  return {std::string(usual)};
}

std::optional<int64_t> first_device(CommandLine& line) {
  const auto devices = line.value("--devices");
  return devices ? std::optional(whole_number(split(*devices, ',')[0], "--devices", 0)) : std::nullopt;
}

// Longer endings count only if no name with a first one matches.
Words matching_on_chip(const analysis::Pattern& pattern, const ChipMetrics& chip) {
  Words found;
  for (const bool any_ending : {false, true}) {
    for (const std::string& base : found.empty() ? chip.base_names() : Words()) {
      const auto facts = chip.facts(base);
      if (!facts) continue;
      for (const std::string& ending : any_ending ? chip.endings(base) : first_endings(facts->usual_ending)) {
        if ((pattern.matches(base) || pattern.matches(base + ending)) && chip.has(base + ending))
          found.push_back(base + ending);
      }
    }
  }
  return found;
}

Words names_for(CommandLine& line, const std::string& asked, const Words& known, const metrics::Catalog& catalog) {
  if (asked.starts_with("regex:")) {
    const analysis::Pattern pattern(asked.substr(6), "--metrics");
    Words found = known;
    std::erase_if(found, [&](const std::string& name) { return !pattern.matches(name); });
    if (known.empty()) found = matching_on_chip(pattern, ChipMetrics(cli::chip_here(first_device(line))));
    if (found.empty()) throw Error("--metrics: no metric matches {}; --query-metrics lists them", asked);
    return found;
  }
  if (asked.find(':') != std::string::npos)
    throw Error("--metrics {} is refused: of the prefixes, only regex: is known; name the metrics", asked);
  if (asked != metrics::base_name(asked) || metrics::is_computed(asked) || catalog.nvprof_name(asked) != nullptr)
    return {asked};
  Words names = known;
  std::erase_if(names, [&](const std::string& name) { return metrics::base_name(name) != asked; });
  if (!known.empty()) return names.empty() ? Words{asked} : names;
  for (const std::string& ending : first_endings(metrics::checked_name(asked, catalog).substr(asked.size())))
    names.push_back(asked + ending);
  return names;
}

void list_chip(Log& log, const ChipMetrics& chip, const Words& only, bool with_endings, bool csv) {
  std::vector<Words> rows = {{"Metric Name", "Metric Type", "Metric Unit", "Metric Description"}};
  Words bases = chip.base_names();
  std::ranges::sort(bases);
  for (const std::string& name : only) {
    if (!std::ranges::binary_search(bases, name)) warn(fmt::format("{} has no metric {}", chip.name(), name));
  }
  for (const std::string& base : bases) {
    const auto facts = only.empty() || std::ranges::count(only, base) > 0 ? chip.facts(base) : std::nullopt;
    if (!facts) continue;
    for (const std::string& ending : with_endings ? chip.endings(base) : Words(1)) {
      rows.push_back({base + ending, capitalised(facts->type),
                      with_endings ? metrics::unit_of(base + ending) : facts->unit, facts->meaning});
    }
  }
  print_listing(log, rows, "llll", csv);
}

}  // namespace

void print_listing(Log& log, const std::vector<Words>& rows, const std::string& sides, bool csv,
                   std::string_view indent) {
  if (csv) {
    for (Words row : rows) {
      for (size_t i = 0; i < row.size(); ++i) row[i] = log.field(row[i]);
      log.line("{}", joined(row, ","));
    }
    return;
  }
  Aligned aligned(sides, " ");
  for (const Words& row : rows) aligned.fit(row);
  log.line("{0}{1}\n{0}{2}\n{0}{1}", indent, aligned.dashes(), aligned.line(rows[0]));
  for (size_t i = 1; i < rows.size(); ++i) log.line("{}{}", indent, aligned.line(rows[i]));
  log.line("{}{}", indent, aligned.dashes());
}

void list_sections(Log& log, const Sections& chosen, bool csv) {
  std::vector<Words> rows = {{"Identifier", "Display Name", "Enabled", "In `warpglass kernel`"}};
  for (const Section* section : all_sections()) {
    rows.push_back({std::string(section->id), std::string(section->title),
                    std::ranges::count(chosen, section) > 0 ? "yes" : "no", std::string(section->ours)});
  }
  print_listing(log, rows, "llll", csv);
}

void list_sets(Log& log, bool csv) {
  std::vector<Words> rows = {{"Identifier", "Sections", "Enabled"}};
  for (const std::string& set : listed_sets()) {
    Words ids;
    for (const Section* section : sections_in_set(set)) ids.emplace_back(section->id);
    rows.push_back({set, joined(ids, ", "), set == "basic" ? "yes" : "no"});
  }
  print_listing(log, rows, "lll", csv);
}

void list_chips(Log& log) {
  if (metrics::known_chips().empty()) throw Error("no CUPTI of 12.6 or later was found; see `warpglass doctor`");
  log.line("{}", lower_case(joined(metrics::known_chips(), ", ")));
}

void query_metrics(CommandLine& line, Log& log) {
  const std::string mode = line.value("--query-metrics-mode").value_or("base");
  const Words only = mode == "suffix" ? split_lists(line.values("--metrics")) : Words();
  if (mode == "suffix" && only.empty()) throw Error("--query-metrics-mode suffix needs --metrics");
  const bool csv = line.has("--csv");
  std::vector<std::pair<std::string, std::string>> chips;  // and their titles
  for (const std::string& chip : split_lists(line.values("--chips")))
    chips.emplace_back(chip, "Chip " + lower_case(chip));
  for (const std::string& device : split_lists(line.values("--devices"))) {
    const std::string chip = cli::chip_here(whole_number(device, "--devices", 0));
    chips.emplace_back(chip, fmt::format("Device {} ({})", device, chip));
  }
  if (chips.empty()) {
    const std::string chip = cli::chip_here(std::nullopt);
    chips.emplace_back(chip, "Chip " + lower_case(chip));
  }
  for (const auto& [name, title] : chips) {
    const ChipMetrics chip(name);
    if (!csv) log.line("{}", title);
    list_chip(log, chip, only, mode != "base", csv);
  }
}

Words metrics_asked(CommandLine& line, const Words& known_names) {
  const Words asked = split_lists(line.values("--metrics"));
  if (asked.empty()) return {};
  const metrics::Catalog catalog;
  Words names;
  for (const std::string& one : asked) {
    for (std::string& name : names_for(line, one, known_names, catalog)) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace warpglass::fronts::ncu
