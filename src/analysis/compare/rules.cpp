#include "analysis/compare/rules.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>

#include "base/error.h"
#include "base/units.h"
#include "base/words.h"
#include "metrics/names.h"
#include "metrics/toml_fields.h"

namespace warpglass::analysis::compare {
namespace {

using metrics::Catalog;
using metrics::TomlFields;

struct MeasureName {
  std::string_view name;
  Measure measure;
  std::string_view unit;
  Part part = kWall;
};

std::vector<MeasureName> measures_of(std::optional<Kind> kind) {
  std::vector<MeasureName> names;
  if (kind) {
    names = {{"total", Measure::kTotal, "ns"},
             {"mean", Measure::kMean, "ns"},
             {"longest", Measure::kLongest, "ns"},
             {"count", Measure::kCount, ""}};
    if (kind == kCopies || kind == kMemsets) names.push_back({"bytes", Measure::kBytes, "byte"});
    return names;
  }
  for (size_t part = 0; part < kParts.size(); ++part) {
    if (part != kOverlap) names.push_back({kParts[part].name, Measure::kPart, "ns", Part(part)});
  }
  names.insert(names.end(),
               {{"gpu_busy_share", Measure::kBusyShare, "share"}, {"peak_memory", Measure::kPeakMemory, "byte"}});
  return names;
}

bool find_counter(const Catalog& catalog, Rule& rule) {
  const std::string& name = rule.measure_name;
  rule.counter = {name, catalog.figure(name)};
  if (rule.counter.figure != nullptr) {
    rule.unit = rule.counter.figure->unit;
  } else if (const metrics::NvprofName* old = catalog.nvprof_name(name)) {
    rule.unit = old->unit;
  } else if (metrics::looks_like_metric(name)) {
    rule.unit = metrics::unit_of(name);
  } else {
    return false;
  }
  rule.measure = Measure::kCounter;
  return true;
}

void read_measure(const TomlFields& fields, const Catalog& catalog, Rule& rule) {
  rule.measure_name = fields.text("measure", rule.kind ? "total" : "");
  std::vector<std::string> choices;
  for (const MeasureName& known : measures_of(rule.kind)) {
    choices.emplace_back(known.name);
    if (known.name != rule.measure_name) continue;
    rule.measure = known.measure;
    rule.part = known.part;
    rule.unit = known.unit;
    return;
  }
  if (rule.kind == kKernels && find_counter(catalog, rule)) return;
  if (rule.kind == kKernels)
    choices.emplace_back("a counter: a figure or metric that `warpglass kernel --format csv` names");
  if (rule.measure_name.empty() && !rule.kind) {
    throw Error("{}: the rule names no events, as kernel = \"NAME\" does, and no measure of the whole run: {}",
                rule.place, listed(choices, "or"));
  }
  throw Error("{}: '{}' is no measure of {}; write {}", fields.place("measure"), rule.measure_name,
              rule.kind ? kKinds[*rule.kind].table : "a whole run", listed(choices, "or"));
}

void read_events(const TomlFields& fields, Rule& rule) {
  for (size_t kind = 0; kind < kKinds.size(); ++kind) {
    const std::string_view key = kKinds[kind].rule_key;
    if (!fields.has(key)) continue;
    if (rule.kind) {
      throw Error("{}: the rule has both {} and {}; give each a rule, or write in_range for events inside a range",
                  rule.place, kKinds[*rule.kind].rule_key, key);
    }
    rule.kind = Kind(kind);
    rule.expression = fields.text(key);
    if (rule.expression.empty()) throw Error("{}: {} is empty; \".\" matches every name", fields.place(key), key);
    rule.pattern = Pattern(rule.expression, fields.place(key));
  }
  rule.range_expression = fields.text("in_range");
  rule.range = Pattern(rule.range_expression, fields.place("in_range"));
  rule.each = fields.flag("each");
  rule.may_be_absent = fields.flag("may_be_absent");
  if (!rule.kind && (rule.each || rule.may_be_absent))
    throw Error("{}: each and may_be_absent need events, as kernel = \"NAME\" gives", rule.place);
}

std::optional<double> bare_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() && std::isfinite(number) ? std::optional(number)
                                                                                           : std::nullopt;
}

// A bare number could be seconds or nanoseconds, and a share or a percentage, so those need their unit.
Limit read_limit(const TomlFields& fields, Limit::Type type, std::string_view unit) {
  const std::string_view key = Limit::kKeys[type];
  const std::string place = fmt::format("{}: {}", fields.place(key), key);
  Limit limit{type};
  const std::string text = fields.number(key) ? fmt::format("{}", *fields.number(key)) : fields.text(key);
  if (const std::optional<double> number = bare_number(text)) {
    if (*number < 0) throw Error("{} must not be negative", place);
    const bool is_share = unit == "share" || unit == "%";
    if (*number > 0 && (unit == "ns" || is_share || (limit.is_relative() && *number < 1))) {
      throw Error("{} needs a unit, as in \"{}{}\"", place, text, unit == "ns" && !limit.is_relative() ? "ms" : "%");
    }
    limit.amount = *number;
  } else if (text.ends_with('%') && (limit.is_relative() || unit == "share" || unit == "%")) {
    limit.is_share_of_baseline = limit.is_relative();
    limit.amount = parse_percentage(text, place) * (unit == "%" && !limit.is_relative() ? 100 : 1);
  } else if (unit == "ns") {
    limit.amount = static_cast<double>(parse_duration(text, place));
  } else if (unit == "byte" || (unit == "byte/s" && text.ends_with("/s"))) {
    limit.amount = static_cast<double>(parse_bytes(text.substr(0, text.size() - (unit.size() - 4)), place));
  } else {
    throw Error("{}: '{}' does not suit this measure; write {}", place, text,
                unit == "byte/s"                 ? "a speed, as in \"2TB/s\""
                : unit == "share" || unit == "%" ? "a percentage"
                                                 : "a number");
  }
  return limit;
}

std::string usual_name(const Rule& rule) {
  std::string name = rule.measure_name;
  if (rule.kind) name += fmt::format(" of {} '{}'", kKinds[*rule.kind].rule_key, rule.expression);
  return rule.range.empty() ? name : fmt::format("{} in '{}'", name, rule.range_expression);
}

Rule read_rule(const TomlFields& fields, const Catalog& catalog) {
  Rule rule{.place = fields.place()};
  read_events(fields, rule);
  read_measure(fields, catalog, rule);
  const bool is_counter = rule.measure == Measure::kCounter;
  if (!rule.range.empty() && (is_counter || rule.measure == Measure::kPeakMemory))
    throw Error("{}: {} is known only for the whole run; leave out in_range", rule.place, rule.measure_name);
  for (size_t type = 0; type < Limit::kKeys.size(); ++type) {
    if (fields.has(Limit::kKeys[type])) rule.limits.push_back(read_limit(fields, Limit::Type(type), rule.unit));
  }
  if (rule.limits.empty())
    throw Error("{}: the rule has no limit; add max, min, max_increase or max_decrease", rule.place);
  rule.name = fields.text("name");
  if (rule.name.empty()) rule.name = usual_name(rule);
  return rule;
}

}  // namespace

bool Rule::needs_baseline() const { return std::ranges::any_of(limits, &Limit::is_relative); }

double parse_percentage(std::string_view text, std::string_view option) {
  std::string_view digits = text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0));
  if (digits.ends_with(' ')) digits.remove_suffix(1);
  const std::optional<double> number = bare_number(digits);
  if (!number || *number < 0 || (*number > 0 && !text.ends_with('%')))
    throw Error("{}: '{}' is not a percentage; write it as in 2.5%", option, text);
  return *number / 100;
}

Rules read_rules(const std::string& path, const Catalog& catalog) {
  const TomlFields top(metrics::read_toml_file(path, "RULES"), {"baseline", "ranks", "rule"});
  Rules rules;
  if (top.has("baseline")) rules.baseline = std::filesystem::path(path).parent_path() / top.required("baseline");
  if (top.has("ranks")) {
    const double ranks = top.number("ranks").value_or(0);
    if (!(ranks >= 1 && ranks <= INT32_MAX) || ranks != std::floor(ranks))
      throw Error("{}: ranks must be a whole number from 1, without quotes", top.place("ranks"));
    rules.ranks = static_cast<int64_t>(ranks);
  }
  std::vector<std::string> keys = {"name", "measure", "in_range", "each", "may_be_absent"};
  for (const KindName& kind : kKinds) keys.emplace_back(kind.rule_key);
  keys.insert(keys.end(), Limit::kKeys.begin(), Limit::kKeys.end());
  for (const TomlFields& fields : top.tables("rule", keys)) rules.rules.push_back(read_rule(fields, catalog));
  if (rules.rules.empty()) throw Error("{} has no [[rule]], so nothing would be checked", path);
  return rules;
}

}  // namespace warpglass::analysis::compare
