#include "metrics/plan.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/words.h"
#include "metrics/catalog.h"
#include "metrics/checked_name.h"
#include "metrics/names.h"

namespace warpglass::metrics {
namespace {

void add_counters(const Formula& formula, Plan& plan) {
  for (const std::string& metric : formula.inputs()) {
    if (is_computed(metric) || std::ranges::count(plan.counters, metric, &Counter::name) > 0) continue;
    plan.counters.push_back({metric, unit_of(metric), is_additive(metric)});
  }
}

void add_counters(const Section& section, Plan& plan) {
  for (const Figure& figure : section.figures) add_counters(figure.formula, plan);
}

void check_metrics(const Section& section, const Catalog& catalog) {
  std::set<std::string> checked;
  for (const Figure& figure : section.figures) {
    for (const std::string& metric : figure.formula.inputs()) {
      if (is_computed(metric) || !checked.insert(metric).second) continue;
      try {
        const std::string whole = checked_name(metric, catalog);
        if (whole != metric) throw Error("the metric '{}' needs an ending, as in {}", metric, whole);
      } catch (const Error& error) {
        throw Error("{}: in the formula of {}: {}", section.file, figure.id, error.what());
      }
    }
  }
}

Named computed_by(const Formula& formula, std::string name, std::string unit) {
  const auto evaluate = [formula](const Named::Values& values) {
    const Value value = formula.evaluate([&](const std::string& metric) {
      const std::optional<double> number = values(metric);
      return number ? Value::of(*number) : Value::missing(Value::State::kUnavailable);
    });
    return value.known() ? std::optional(value.number) : std::nullopt;
  };
  return {.name = std::move(name), .unit = std::move(unit), .additive = formula.is_additive(), .evaluate = evaluate};
}

Named unavailable(std::string name, std::string reason) {
  return {.name = std::move(name), .unavailable = std::move(reason), .evaluate = [](const Named::Values&) {
            return std::nullopt;
          }};
}

Named add_named(const std::string& name, const Catalog& catalog, Plan& plan) {
  if (const NvprofName* old = catalog.nvprof_name(name)) {
    if (!old->formula) return unavailable(name, old->unavailable);
    add_counters(*old->formula, plan);
    Named named = computed_by(*old->formula, name, old->unit);
    named.formula = old->formula->text();
    return named;
  }
  if (is_computed(name))
    return unavailable(name, "it is no counter; see `warpglass kernel --section launch,occupancy`");
  try {
    const std::string metric = checked_name(name, catalog);
    add_counters(Formula::metric(metric), plan);
    return computed_by(Formula::metric(metric), metric, unit_of(metric));
  } catch (const Error& error) {
    throw Error("--metrics: {}", error.what());
  }
}

}  // namespace

Plan plan_for(const Request& request) {
  const Set set = request.set.empty() ? Set::kBasic : parse_set(request.set);
  const Catalog catalog(request.section_files);
  const std::vector<const Section*> chosen = catalog.select(request.sections);
  const bool only_metrics =
      !request.metrics.empty() && request.set.empty() && chosen.empty() && request.section_files.empty();

  Plan plan;
  for (const std::string_view metric : {kDuration, kClock, kInstructions}) {
    add_counters(Formula::metric(std::string(metric)), plan);
  }
  for (const Section& section : catalog.sections()) {
    if (!only_metrics && section.set == Set::kBasic && section.file.empty()) add_counters(section, plan);
  }
  if (!only_metrics) plan.basic_counters = plan.counters.size();
  for (const Section& section : catalog.sections()) {
    const bool is_users = !section.file.empty();
    if (is_users) check_metrics(section, catalog);
    if (is_users || (!only_metrics && section.set <= set) || std::ranges::count(chosen, &section) > 0) {
      add_counters(section, plan);
    }
  }
  for (const std::string& name : split_lists(request.metrics)) {
    Named named = add_named(name, catalog, plan);
    if (std::ranges::count(plan.named, named.name, &Named::name) == 0) plan.named.push_back(std::move(named));
  }
  return plan;
}

}  // namespace warpglass::metrics
