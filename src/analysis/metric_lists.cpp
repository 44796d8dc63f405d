#include "analysis/metric_lists.h"

#include <algorithm>

#include "analysis/filter.h"
#include "base/error.h"
#include "base/words.h"
#include "metrics/names.h"
#include "metrics/plan.h"

namespace warpglass::analysis {
namespace {

using metrics::ChipMetrics;
using metrics::Set;

Cell unless_empty(std::string_view text) { return text.empty() ? Cell() : Cell(text); }

void add_nvprof_row(const metrics::NvprofName& old, const std::string& meaning, const ChipMetrics& chip,
                    ResultTable& table) {
  const bool lacking = old.formula && !can_measure(chip, *old.formula);
  const std::string text = lacking       ? fmt::format("unavailable: {} cannot count {}", chip.name(), meaning)
                           : old.formula ? meaning
                                         : "unavailable: " + meaning;
  table.add_row({old.name, "nvprof", unless_empty(old.unit), text, int64_t{old.formula && !lacking ? 1 : 0}});
}

[[noreturn]] void refuse_pattern(const std::string& pattern, const ChipMetrics& chip, const metrics::Catalog& catalog) {
  std::vector<std::string> names = chip.base_names();
  for (const metrics::NvprofName& old : catalog.nvprof_names()) names.push_back(old.name);
  throw Error("no metric of {} matches '{}'{}", chip.name(), pattern,
              metrics::suggestion(metrics::near_matches(pattern, names), "leave the pattern out to see them all"));
}

size_t passes_of(const metrics::Request& request, const ChipMetrics& chip) {
  std::vector<std::string> names;
  for (const metrics::Counter& counter : metrics::plan_for(request).counters) names.push_back(counter.name);
  return chip.passes(names);
}

std::string sets_holding(const metrics::Section& section) {
  std::string sets;
  for (const Set set : {Set::kBasic, Set::kSol, Set::kFull}) {
    if (section.set <= set) sets += (sets.empty() ? "" : ",") + std::string(set_name(set));
  }
  return sets;
}

}  // namespace

ResultTable metrics_table(const ChipMetrics& chip, const std::string& pattern) {
  const std::string wanted(metrics::looks_like_metric(pattern) && chip.has(pattern) ? metrics::base_name(pattern)
                                                                                    : pattern);
  const Pattern search = Pattern(wanted, "PATTERN").empty() ? Pattern() : Pattern("(?i)" + wanted, "PATTERN");
  ResultTable table({"metrics",
                     "Metrics of " + chip.name(),
                     {{"name", Unit::kPlain, "Name"},
                      {"type", Unit::kPlain, "Type"},
                      {"unit", Unit::kPlain, "Unit"},
                      {"meaning", Unit::kPlain, "Meaning"},
                      {"available", Unit::kFlag, "", Shown::kNever}}});
  for (const std::string& name : chip.base_names()) {
    const std::optional<metrics::MetricFacts> facts = chip.facts(name);
    if (!facts || !(search.matches(name) || search.matches(facts->meaning))) continue;
    table.add_row({name, facts->type, unless_empty(facts->unit), facts->meaning, int64_t{1}});
  }
  const metrics::Catalog catalog;
  for (const metrics::NvprofName& old : catalog.nvprof_names()) {
    const std::string meaning = old.formula ? old.formula->text() : old.unavailable;
    if (search.matches(old.name) || search.matches(meaning)) add_nvprof_row(old, meaning, chip, table);
  }
  if (table.size() == 0) refuse_pattern(pattern, chip, catalog);

  const std::vector<std::string> endings = chip.endings(wanted);
  table.add_note(endings.empty()
                     ? "In --metrics a counter stands for its .sum. Give a whole name here to see its other endings."
                     : fmt::format("The endings of {} are {}.", wanted, listed(endings, "and")));
  return table;
}

ResultTable sections_table(const ChipMetrics* chip, const std::vector<std::string>& section_files) {
  ResultTable table({"sections",
                     "",
                     {{"name", Unit::kPlain, "Section"},
                      {"sets", Unit::kPlain, "Sets"},
                      {"passes", Unit::kCount, "Passes", Shown::kIfRoom},
                      {"meaning", Unit::kPlain, "Meaning"}}});
  const metrics::Catalog catalog(section_files);
  for (const metrics::Section& section : catalog.sections()) {
    metrics::Request request;
    if (section.file.empty()) request.sections.emplace_back(section.name);
    if (!section.file.empty()) request.section_files.emplace_back(section.file);
    const Cell passes = chip == nullptr ? Cell() : static_cast<int64_t>(passes_of(request, *chip));
    table.add_row(
        {section.name, unless_empty(section.file.empty() ? sets_holding(section) : ""), passes, section.meaning});
  }
  if (chip == nullptr) return table;
  table.add_note(
      fmt::format("Passes are for {}, with the basic set. Sections share them: basic takes {}, sol {} and full {}.",
                  chip->name(), passes_of({"basic"}, *chip), passes_of({"sol"}, *chip), passes_of({"full"}, *chip)));
  return table;
}

}  // namespace warpglass::analysis
